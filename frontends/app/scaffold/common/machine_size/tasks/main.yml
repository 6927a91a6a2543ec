# For a `toolchain` application. The kernel keeps some memory for itself, so a tenth may be missing.
- name: Check the machine's size
  ansible.builtin.assert:
    that:
      - ansible_facts.processor_nproc >= app_cores | default(1)
      - ansible_facts.memtotal_mb >= 0.9 * app_memory_mb | default(0)
    fail_msg: >-
      the machine has only {{ ansible_facts.processor_nproc }} cores and {{ ansible_facts.memtotal_mb }} MB
    quiet: true
