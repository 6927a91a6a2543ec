- name: Look for Python's venv module
  ansible.builtin.command:
    argv: ["{{ app_python }}", -c, import ensurepip]
  register: app_venv_module
  changed_when: false
  failed_when: false

- name: Install Python's venv module
  ansible.builtin.apt:
    name: python3-venv
    update_cache: true
  when: app_venv_module.rc != 0

- name: Create the virtual environment
  ansible.builtin.command:
    argv: ["{{ app_python }}", -m, venv, --clear, "{{ app_release }}/venv"]

- name: Install the package
  ansible.builtin.command:
    argv: ["{{ app_release }}/venv/bin/pip", install, --, "{{ app_package }}"]
  when: app_source_kind == 'package'

- name: Install the build
  when: app_source_kind == 'repo'
  block:
    - name: Copy the wheel and its lock
      ansible.builtin.copy:
        src: "{{ app_build }}/{{ item }}"
        dest: "{{ app_release }}/"
        mode: "0644"
      loop: ["{{ build_wheel }}", requirements.lock]

    - name: Install the locked dependencies, then the wheel
      ansible.builtin.command:
        argv: "{{ [app_release ~ '/venv/bin/pip', 'install'] + item }}"
        chdir: "{{ app_release }}"
      loop:
        - [--require-hashes, --requirement, requirements.lock]
        - [--no-index, "./{{ build_wheel }}"]

- name: Mark the release as complete
  ansible.builtin.file:
    path: "{{ app_release }}/complete"
    state: touch
    mode: "0644"
