- hosts: localhost
  gather_facts: false
  tasks:
    - ansible.builtin.assert: {that: ["SIZE == 3", "TOKEN | length == token_length"]}
