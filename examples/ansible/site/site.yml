- name: Configure the site
  hosts: all
  gather_facts: false
  tasks:
    - name: Make the folder
      ansible.builtin.file: {path: "{{ site_folder }}", state: directory, mode: "0755"}
    - name: Write the settings
      ansible.builtin.template: {src: settings.ini.j2, dest: "{{ site_folder }}/settings.ini", mode: "0600"}
