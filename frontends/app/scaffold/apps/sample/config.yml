greeting: "hello from {{ app_name }}"
port: "{{ app_port }}"
# The service fills this in as it starts, so the rendered file holds no secret.
token: ${sample_token}
