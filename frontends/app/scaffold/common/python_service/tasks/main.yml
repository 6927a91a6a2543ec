- name: Create the account
  ansible.builtin.user:
    name: "{{ app_user }}"
    system: true
    home: "{{ app_state_dir }}"
    create_home: false
    shell: /usr/sbin/nologin

- name: Create the folders
  ansible.builtin.file:
    path: "{{ item.path }}"
    state: directory
    owner: "{{ item.owner }}"
    group: "{{ item.owner }}"
    mode: "{{ item.mode }}"
  loop:
    - {path: "{{ app_home }}", owner: root, mode: "0755"}
    - {path: "{{ app_release }}", owner: root, mode: "0755"}
    - {path: "{{ app_state_dir }}", owner: "{{ app_user }}", mode: "0750"}
  loop_control: {label: "{{ item.path }}"}

- name: Look for the release
  ansible.builtin.stat:
    path: "{{ app_release }}/complete"
  register: app_installed

- name: Install the release
  ansible.builtin.include_tasks: release.yml
  when: not app_installed.stat.exists and not ansible_check_mode

- name: Write the configuration
  ansible.builtin.copy:
    src: "{{ playbook_dir }}/{{ app_config_source }}"
    dest: "{{ app_config_target }}"
    group: "{{ app_user }}"
    mode: "{{ app_config_mode }}"
  when: app_config_source is defined

- name: Write the secrets
  ansible.builtin.template:
    src: environment.j2
    dest: "{{ app_environment_file }}"
    owner: root
    group: root
    mode: "0600"
  no_log: true
  diff: false

- name: Write the unit
  ansible.builtin.template:
    src: service.j2
    dest: "{{ app_unit_file }}"
    mode: "0644"

- name: Switch to the release
  ansible.builtin.file:
    path: "{{ app_dir }}"
    src: "{{ app_release }}/venv"
    state: link
    follow: false
    force: "{{ ansible_check_mode }}"

- name: Run the service
  ansible.builtin.include_tasks: service.yml
  when: not ansible_check_mode
