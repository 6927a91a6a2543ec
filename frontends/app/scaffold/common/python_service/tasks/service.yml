# A handler would be forgotten if the install failed before it ran. A file's time is not.
- name: Look for changes since the service was started
  ansible.builtin.command:
    argv: >-
      {{ ['find', app_dir, app_unit_file, app_environment_file, app_config_target | default(app_dir),
          '-maxdepth', '0', '-cnewer', app_home ~ '/started'] }}
  register: app_changes
  changed_when: false
  failed_when: false

- name: Start the service
  ansible.builtin.systemd_service:
    name: "{{ app_name }}.service"
    enabled: true
    daemon_reload: "{{ app_is_stale }}"
    state: "{{ 'restarted' if app_is_stale else 'started' }}"
  vars:
    app_is_stale: "{{ app_changes.rc != 0 or app_changes.stdout != '' }}"
  register: app_service

- name: Check that the service answers
  ansible.builtin.uri:
    url: "http://{{ '127.0.0.1' if app_bind_host == '0.0.0.0' else app_bind_host }}:{{ app_port }}{{ app_health_path }}"
    use_proxy: false
  register: app_answer
  until: app_answer.status == 200
  retries: 30
  delay: 1
  when: app_port is defined

- name: Note the start, and remove earlier releases
  ansible.builtin.shell:
    cmd: touch started && find releases -mindepth 1 -maxdepth 1 ! -name {{ app_release | basename }} -exec rm -r {} +
    chdir: "{{ app_home }}"
  when: app_service is changed
