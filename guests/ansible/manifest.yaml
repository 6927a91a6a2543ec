format: 1
name: ansible
description: Runs an Ansible playbook.
steps: [setup, check, plan, apply, destroy, exec, propose]
cacheable: [setup, check]
settings:
  type: object
  additionalProperties: false
  properties:
    playbook: {type: string, default: site.yml}
    role: {type: boolean, default: false}
    roles_path: {type: array, items: {type: string}, default: []}
    must_run_role: {type: array, items: {type: string}, default: []}
    role_defaults: {type: object, default: {}}
    verify_idempotent: {type: boolean, default: false}
    inventory: {type: string}
    values_by_name: {type: boolean}
    extra_vars: {type: object, default: {}}
    extra_templates: {type: object, default: {}}
    mirror: {type: array, items: {type: string}, default: []}
    tags: {type: string}
    config_folder: {type: string}
    ssh_private_key_secret: {type: string, default: ssh_private_key, x-names-secret: true}
    ip_output_key: {type: string, default: server_ip}

writes: ["**/strata_*.yml", extra-templates.json, _defaults/defaults/main.json]
ignore: [.ansible, .venv, __pycache__]
access: {presets: [ssh, git, path, shared_memory], network: true, project: mirrored}
destroys_nothing: [--list-hosts, --list-tasks, --list-tags, --syntax-check]
tools:
  ansible: [ansible-playbook]
  ansible_galaxy: [ansible-galaxy]
  sh: [sh]

fixed:
  run-role.yml: |
    - name: Run the role
      hosts: all
      gather_facts: false
      become: "{{ cofferdam_login.stdout | default('0') != '0' }}"
      pre_tasks:
        - name: Find who is logged in
          ansible.builtin.command: id -u
          become: false
          register: cofferdam_login
          changed_when: false
          check_mode: false
        - name: Gather facts
          ansible.builtin.setup:
      roles:
        # Of two roles' defaults the later win, and nothing else in Ansible ranks below them.
        - role: "{{ playbook_dir }}/_defaults"
        - role: "{{ lookup('env', 'ROLE_FOLDER') | basename }}"

  run-ansible.sh: |
    # Usage: sh run-ansible.sh STATE_FOLDER COMMAND...
    # Runs the command with ssh set up for one stage. KEY_FILE, if set, holds a private key.
    set -eu

    # Through links, so that ssh finds nothing to expand in the project's path.
    ln -s "$1" "$TMPDIR/state"
    ln -s "$HOME" "$TMPDIR/home"
    shift

    identity=
    if [ -n "${KEY_FILE-}" ]; then
      # ssh refuses a key with carriage returns, or without its last line break.
      key=$(tr -d '\r' <"$KEY_FILE")
      # Under a list of hosts no agent starts: it hides its memory, and so may not listen.
      if command -v ssh-add >/dev/null && ssh-agent -a "$TMPDIR/agent" >/dev/null 2>&1; then
        export SSH_AUTH_SOCK="$TMPDIR/agent"
        printf '%s\n' "$key" | ssh-add -q - || exit 90
        # Naming the key has ssh offer it even under `IdentitiesOnly`.
        ssh-add -L >"$TMPDIR/key.pub"
        identity="IdentityAgent SSH_AUTH_SOCK
    IdentityFile \"$TMPDIR/key.pub\""
      else
        # The file is in memory. ssh closes what it inherits, so it opens the command's descriptor.
        printf '%s\n' "$key" >"$KEY_FILE"
        exec 9<"$KEY_FILE"
        identity="IdentityFile /proc/$$/fd/9"
      fi
    fi

    # The first value of an option wins, and ssh records new hosts in the first file.
    cat >"$TMPDIR/ssh_config" <<END
    $identity
    Include "$TMPDIR/home/.ssh/config"
    StrictHostKeyChecking accept-new
    UserKnownHostsFile "$TMPDIR/state/known_hosts" "$TMPDIR/home/.ssh/known_hosts"
    Include /etc/ssh/ssh_config
    END

    # Each of Ansible's own ways to give ssh an option would replace the operator's, such as a jump host.
    wrappers=$TMPDIR/home/.ssh-wrappers
    mkdir -p "$wrappers"
    for name in ssh scp sftp; do
      program=$(command -v $name) || { rm -f "$wrappers/$name" && continue; }
      printf '#!/bin/sh\nexec "%s" -F "%s" "$@"\n' "$program" "$TMPDIR/ssh_config" >"$wrappers/$name"
      [ -x "$wrappers/$name" ] || chmod +x "$wrappers/$name"
    done
    PATH=$wrappers:$PATH exec "$@"

commands:
  install:
    tool: sh
    title: ansible-galaxy
    steps: [setup]
    args:
      - &launcher "{host:stage}/run-ansible.sh"
      - "{host:state}"
      - "{tool:ansible_galaxy}"
      - install
      # Without it, a role stays at the version that was installed first.
      - --force
      - "--role-file={requirements:source}"
    env: &common
      LC_ALL: C.UTF-8
      ANSIBLE_NOCOLOR: "1"
      ANSIBLE_FORCE_COLOR: "0"
      ANSIBLE_NOCOWS: "1"
      # These would keep values on disk.
      ANSIBLE_LOG_PATH: /dev/null
      ANSIBLE_CACHE_PLUGIN: memory
      ANSIBLE_RETRY_FILES_ENABLED: "0"
      ANSIBLE_LOCAL_TEMP: "{host:temp}"
    quiet: true

  syntax-check:
    tool: ansible
    steps: [check]
    args:
      - --syntax-check
      - &inventory {optional: ["--inventory={inventory:file}"]}
      - &files {repeat: ["--extra-vars=@{variable_file:file}"]}
      - &templates {optional: ["--extra-vars=@{templates:file}"]}
      - &variables "--extra-vars=@{variables:data}"
      - &playbooks {repeat: ["{playbook:source}"]}
      - &role {optional: ["{host:stage}/run-role.yml{role:flag}"]}
      - &tags {optional: ["--tags={tags:input}"]}
      - &arguments {repeat: ["{argument:argument}"]}
      # What is taken out of the operator's arguments: each `-e`, and the switches in its word.
      - &given {repeat: ["--extra-vars=@{given:data}"]}
      - &become {repeat: ["-b{become:flag}"]}
      - &check {repeat: ["-C{check:flag}"]}
      - &diff {repeat: ["-D{diff:flag}"]}
      - &verbose {repeat: ["-v{verbose:flag}"]}
    env: &checked
      <<: *common
      ROLE_FOLDER: "{role_folder:input}"
      ANSIBLE_CONFIG: "{config:source}"
      ANSIBLE_ROLES_PATH: "{roles_path:data}"
      ANSIBLE_INVENTORY_UNPARSED_FAILED: "1"
      ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED: "1"
    holes: &holes
      variables: {via: fifo, file: variables.json}
      given: {via: fifo, format: text, file: variables.yml}
      roles_path: {via: inline, format: text}
    quiet: true

  play: &play
    tool: sh
    title: ansible-playbook
    steps: [apply, destroy]
    args: [*launcher, "{host:state}", "{tool:ansible}", *inventory, *files, *templates, *variables,
      *playbooks, *role, *tags, *arguments, *given, *become, *check, *diff, *verbose]
    env:
      <<: *checked
      KEY_FILE: "{key:data}"
      # The deployer reads this layout, and the host can mask a secret in it.
      ANSIBLE_STDOUT_CALLBACK: default
      ANSIBLE_CALLBACK_RESULT_FORMAT: json
      ANSIBLE_DISPLAY_FAILED_STDERR: "0"
      ANSIBLE_DISPLAY_OK_HOSTS: "1{shows_ok:flag}"
      ANSIBLE_DIFF_ALWAYS: "0"
      # A short folder, and Ansible's own short names in it.
      ANSIBLE_SSH_CONTROL_PATH_DIR: "{host:temp}"
      ANSIBLE_SSH_CONTROL_PATH: ""
      # Sends a module's arguments through a pipe, where they would be a file at both ends.
      ANSIBLE_PIPELINING: "1{pipelining:flag}"
      # In a local play `~` is the user's real home, which is out of reach.
      ANSIBLE_REMOTE_TMP: "$HOME/.ansible/tmp{remote_tmp:flag}"
    holes:
      <<: *holes
      key: {format: text}
    # strata's v1 playbooks read the values with `lookup('env', NAME)`.
    exports: true
    capture: {format: text, echo: true}

  preview: &preview
    <<: *play
    steps: [plan]
    args: [*launcher, "{host:state}", "{tool:ansible}", --check, {optional: ["--diff{with_diff:flag}"]}, *inventory, *files, *templates, *variables,
      *playbooks, *role, *tags, *arguments, *given, *become, *check, *diff, *verbose]
  # For a diff that the deployer must edit before it is shown.
  preview-unseen:
    <<: *preview
    capture: {format: text}

  exec:
    <<: *play
    steps: [exec]
    capture: {format: text}
