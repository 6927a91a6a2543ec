# shellcheck shell=bash disable=SC2154 # dev_cache and lab come from scripts/test

lab_image=127.0.0.1:5000/busybox:lab

# Two private daemons, of which one is a Swarm manager.
prepare_compose() {
    [[ $EUID == 0 ]] || return 1
    debian_install docker.io busybox-static iptables iproute2 || return
    conda_install compose docker-compose=5.5.1 || return

    export COFFERDAM_TEST_DOCKER_CONFIG=$lab/docker-client
    mkdir -p "$COFFERDAM_TEST_DOCKER_CONFIG/cli-plugins" "$lab/image/bin" || return
    ln -s "$dev_cache/compose/bin/docker-compose" "$COFFERDAM_TEST_DOCKER_CONFIG/cli-plugins/" || return
    cp /bin/busybox "$lab/image/bin/" && chroot "$lab/image" /bin/busybox --install -s /bin || return

    export COFFERDAM_TEST_DOCKER_SWARM=unix://$lab/swarm/docker.sock
    export COFFERDAM_TEST_DOCKER_PLAIN=unix://$lab/plain/docker.sock
    start_dockerd swarm && start_dockerd plain || return
    lab_docker swarm swarm init --advertise-addr 127.0.0.1 --listen-addr 127.0.0.1:2377 >/dev/null
}

# lab_docker DAEMON ARGUMENT...
lab_docker() {
    env -u DOCKER_CONTEXT DOCKER_CONFIG="$COFFERDAM_TEST_DOCKER_CONFIG" docker --host "unix://$lab/$1/docker.sock" "${@:2}"
}

# start_dockerd NAME: with a network and mounts of its own, which end with it.
start_dockerd() {
    local folder=$lab/$1 cgroup=${lab##*/}-$1
    mkdir "$folder" && echo '{}' >"$folder/daemon.json" || return
    on_exit "find /sys/fs/cgroup -depth -type d -path '*/$cgroup*' -delete 2>/dev/null"
    # There is no registry to pull from.
    serve "$folder/log" env DOCKER_SERVICE_PREFER_OFFLINE_IMAGE=1 unshare --net --mount --propagation private \
        sh -c 'ip link set lo up && mount -t tmpfs none /run && exec "$@"' - \
        dockerd --config-file "$folder/daemon.json" --data-root "$folder/data" --exec-root "$folder/exec" \
        --pidfile "$folder/pid" --host "unix://$folder/docker.sock" --cgroup-parent "/$cgroup" --dns 127.0.0.1 \
        --shutdown-timeout 1
    await lab_docker "$1" version || { tail "$folder/log" >&2 && return 1; }
    tar -C "$lab/image" -c . | lab_docker "$1" import - $lab_image >/dev/null
}
