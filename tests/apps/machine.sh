#!/usr/bin/env bash
# Usage: unshare --mount --net --pid --fork --kill-child --mount-proc machine.sh FOLDER
# A machine for one test: sshd on a network of its own, over folders whose changes are thrown away.
# It has no systemd and is no Proxmox node, so `systemctl` and `pct` are stand-ins.
set -euo pipefail
folder=$1
here=$(cd "$(dirname "$0")" && pwd)
((BASHPID == 1)) || { echo "error: run this in namespaces of its own" >&2 && exit 1; }

mount -t tmpfs none /run
mkdir /run/sshd /run/stand-ins
install "$here/systemctl.py" /run/stand-ins/systemctl
install "$here/pct.sh" /run/stand-ins/pct
for path in /etc /var; do
    mkdir -p "/run/layers$path"/{upper,work}
    mount -t overlay overlay -o "lowerdir=$path,upperdir=/run/layers$path/upper,workdir=/run/layers$path/work" $path
done
for path in /opt /home /root; do
    mount -t tmpfs -o mode=755 none $path
done

ip link set lo up
# The address that a container leases.
ip address add 192.0.2.10/32 dev lo
ssh-keygen -q -t ed25519 -N '' -f /run/host_key
cat >/run/sshd_config <<END
Port 22
Port 2222
HostKey /run/host_key
AuthenticationMethods publickey
AuthorizedKeysFile $folder/authorized_keys
PidFile none
UsePAM no
StrictModes no
Subsystem sftp internal-sftp
SetEnv PATH=/run/stand-ins:/usr/sbin:/usr/bin NODE=$folder PIP_NO_INDEX=1 PIP_FIND_LINKS=$folder/wheels
Match LocalAddress 192.0.2.10
    AuthorizedKeysFile $folder/container_keys
END
/usr/sbin/sshd -D -E "$folder/sshd.log" -f /run/sshd_config &
wait
