- hosts: localhost
  tasks: [{debug: {msg: "{{ colour }}"}}]
