#!/usr/bin/env bash
# A stand-in for `pct`, after its manual, for a node with one container. Files in $NODE steer it:
# `container` holds "ID STATUS NAME", `slow` counts the polls before the lease, `full` fails `create`.
set -euo pipefail
cd "$NODE"
echo "$*" >>pct.log
fail() { echo "$1" >&2 && exit 255; }
id='' status='' name=''
[[ ! -e container ]] || read -r id status name <container

case $1 in
list)
    printf '%-10s %-10s %-12s %-20s\n' VMID Status Lock Name "$id" "$status" '' "$name"
    ;;
create)
    [[ $2 != "$id" ]] || fail "unable to create CT $2 - CT $2 already exists on node 'lab'"
    [[ $3 == *:vztmpl/* ]] || fail "unable to parse volume ID '$3'"
    [[ ! -e full ]] || fail "unable to create CT $2 - no space left on device"
    id=$2
    shift 3
    while (($#)); do
        case $1 in
        --hostname) name=$2 ;;
        --ssh-public-keys) cp "$2" container_keys ;;
        --rootfs | --cores | --memory | --swap | --features | --onboot | --unprivileged | --net0) ;;
        *) fail "Unknown option: $1" ;;
        esac
        shift 2
    done
    echo "$id stopped $name" >container
    ;;
start)
    [[ $2 == "$id" && $status == stopped ]] || fail "CT $2 is running, or does not exist"
    echo "$id running $name" >container
    ;;
exec)
    [[ $* == "exec $id -- hostname -I" && $status == running ]] || fail "container '$2' not running!"
    if [[ -e slow ]] && (($(<slow) > 0)); then
        echo $(($(<slow) - 1)) >slow
        echo "fd00::10 "
    else
        echo "fd00::10 192.0.2.10 "
    fi
    ;;
*) fail "unknown command 'pct $1'" ;;
esac
