dependencies:
  - role: python_service
    vars:
      app_command: [sample, "{{ app_bind_host }}", "{{ app_config_target }}"]
