# shellcheck shell=bash disable=SC2154 # dev_cache comes from setup.sh

# Each test starts a machine of its own with tests/apps/machine.sh, which needs root and namespaces.
prepare_apps() {
    [[ $EUID == 0 ]] && unshare --mount --net --pid --fork true || return
    conda_install ansible ansible-core=2.20.3 && conda_install uv uv=0.12.21 || return
    conda_install node nodejs=22 || return
    [[ -x /usr/sbin/sshd ]] && have systemd-analyze && have ip && have curl &&
        /usr/bin/python3 -c 'import ensurepip' 2>/dev/null ||
        debian_install openssh-server systemd iproute2 curl python3-venv || return
    export COFFERDAM_TEST_APP_TOOLS=$dev_cache/uv/bin:$dev_cache/node/bin:$dev_cache/ansible/bin
}
