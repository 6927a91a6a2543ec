# shellcheck shell=bash disable=SC2154 # dev_cache and lab come from setup.sh and scripts/test

prepare_ansible() {
    conda_install ansible ansible-core=2.20.3 || return
    [[ -x /usr/sbin/sshd ]] || debian_install openssh-server || return

    # Only Ansible's own programs, so that its Python does not hide the user's.
    local folder=$lab/ansible
    mkdir -p "$folder/bin"
    ln -s "$dev_cache"/ansible/bin/ansible-{playbook,galaxy} "$folder/bin"
    export PATH=$folder/bin:$PATH

    # The server lets the user in with the key `client`, and with no other.
    export COFFERDAM_TEST_SSH=$folder COFFERDAM_TEST_SSH_PORT
    export COFFERDAM_TEST_PYTHON=$dev_cache/ansible/bin/python3
    COFFERDAM_TEST_SSH_PORT=$(free_port)
    local key
    for key in host client stranger; do
        ssh-keygen -q -t ed25519 -N '' -C '' -f "$folder/$key" || return
    done
    cat >"$folder/sshd_config" <<END
ListenAddress 127.0.0.1:$COFFERDAM_TEST_SSH_PORT
HostKey $folder/host
AuthorizedKeysFile $folder/client.pub
AuthenticationMethods publickey
PidFile none
UsePAM no
StrictModes no
MaxStartups 100
SetEnv HOME=$folder
Subsystem sftp internal-sftp
END
    [[ $EUID != 0 ]] || mkdir -p /run/sshd
    serve "$folder/sshd.log" /usr/sbin/sshd -D -e -f "$folder/sshd_config"
    await grep -q listening "$folder/sshd.log"
}
