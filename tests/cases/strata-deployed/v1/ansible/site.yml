- hosts: localhost
  gather_facts: false
  vars: {region: its-own, SIZE: its-own}
  tasks:
    - ansible.builtin.assert:
        that:
          - region == 'its-own' and SIZE == 'its-own'
          - lookup('env', 'SIZE') == '3'
          - lookup('env', 'TOKEN') | length == lookup('env', 'token_length') | int
          - strata_resources.big_server.type == 'server'
