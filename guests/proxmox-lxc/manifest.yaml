format: 1
name: proxmox-lxc
description: Creates and starts a container on a Proxmox node, over SSH, and gives its address.
steps: [plan, apply, output]
settings:
  type: object
  additionalProperties: false
  required: [node, hostname, template]
  properties:
    node: {type: string}
    hostname: {type: string}
    vmid: {type: integer, minimum: 100}
    template: {type: string}
    storage: {type: string, default: local}
    rootfs_gb: {type: integer, minimum: 1, default: 8}
    cores: {type: integer, minimum: 1, default: 2}
    memory_mb: {type: integer, minimum: 16, default: 1024}
    swap_mb: {type: integer, minimum: 0, default: 512}
    features: {type: string, default: nesting=1}
    onboot: {enum: [0, 1], default: 0}
    bridge: {type: string, default: vmbr0}
    public_key: {type: string}
    lease_seconds: {type: integer, minimum: 1, default: 120}

access: {presets: [ssh], network: true}
tools:
  sh: [sh]
  ssh: [ssh]

fixed:
  on-node.sh: |
    # Usage: sh on-node.sh STATE_FOLDER SSH ARGUMENT...
    # Runs ssh so that it accepts a new node's key, and refuses one that has changed.
    set -eu

    # Through links, so that ssh finds nothing to expand in the project's path.
    ln -s "$1" "$TMPDIR/state"
    ln -s "$HOME" "$TMPDIR/home"
    ssh=$2
    shift 2
    cat >"$TMPDIR/ssh_config" <<END
    BatchMode yes
    Include "$TMPDIR/home/.ssh/config"
    User root
    ConnectTimeout 20
    StrictHostKeyChecking accept-new
    UserKnownHostsFile "$TMPDIR/state/known_hosts" "$TMPDIR/home/.ssh/known_hosts"
    Include /etc/ssh/ssh_config
    END
    exec "$ssh" -F "$TMPDIR/ssh_config" "$@"

commands:
  public-key:
    tool: sh
    steps: [plan]
    args: [-c, 'cat ~/.ssh/id_*.pub 2>/dev/null || ssh-add -L']
    capture: &text {format: text}
    quiet: true

  list:
    tool: sh
    steps: [plan]
    args: [&script on-node.sh, &state "{host:state}", &ssh "{tool:ssh}", &node "ssh://{node:input}", pct list]
    capture: *text

  # The node's shell reads this. `pct` takes the key only as a file.
  create:
    tool: sh
    steps: [apply]
    args:
      - *script
      - *state
      - *ssh
      - *node
      - key=$(mktemp) && trap 'rm -f "$key"' EXIT && cat >"$key" &&
      - pct create '{vmid:input}'
      - optional: ["'{volume:input}'"]
      - optional: ["'local:vztmpl/{template:input}'"]
      - --hostname '{hostname:input}' --rootfs '{storage:input}:{rootfs_gb:input}'
      - --cores '{cores:input}' --memory '{memory_mb:input}' --swap '{swap_mb:input}'
      - --features '{features:input}' --onboot '{onboot:input}' --unprivileged 1
      - --net0 'name=eth0,bridge={bridge:input},ip=dhcp' --ssh-public-keys "$key"
    stdin: key
    holes: {key: {format: text}}

  start:
    tool: sh
    steps: [apply]
    args: [*script, *state, *ssh, *node, "pct start '{container:name}'"]

  addresses:
    tool: sh
    steps: [apply, output]
    args: [*script, *state, *ssh, *node, "pct exec '{container:name}' -- hostname -I"]
    capture: *text
    quiet: true
