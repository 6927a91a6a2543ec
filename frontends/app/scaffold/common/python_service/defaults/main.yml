# `app_name` has no default here: it would override the application's own.

# A program in the virtual environment, and its arguments.
app_command: ["{{ app_name }}"]
app_user: "{{ app_name }}"
app_python: python3
# With `app_port`, the install waits until this path answers with 200.
app_health_path: /

app_environment_file: "/etc/{{ app_name }}.env"
app_unit_file: "/etc/systemd/system/{{ app_name }}.service"

# Each build gets an environment of its own, so a failed install leaves the running one whole.
app_build: "{{ playbook_dir }}/{{ app_build_dir }}"
app_release: >-
  {{ app_home }}/releases/{{ ((app_package if app_source_kind == 'package'
  else lookup('ansible.builtin.file', app_build ~ '/BUILDINFO')) | hash('sha256'))[:12] }}
