- name: Remove the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Remove the settings
      ansible.builtin.file: {path: "{{ site_folder }}/settings.ini", state: absent}
