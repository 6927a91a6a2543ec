# shellcheck shell=bash disable=SC2154 # lab comes from scripts/test

# Starts an OCI registry that speaks plain HTTP, and exports its address as HOST:PORT.
prepare_registry() {
    [[ -f $lab/registry/ready ]] && return
    have docker-registry || debian_install docker-registry || return
    local dir=$lab/registry address
    address=127.0.0.1:$(free_port)
    mkdir -p "$dir"
    cat >"$dir/config.yml" <<EOF
version: 0.1
storage: {filesystem: {rootdirectory: "$dir/data"}}
http: {addr: "$address"}
EOF
    serve "$dir/log" docker-registry serve "$dir/config.yml"
    await curl --fail --noproxy '*' "http://$address/v2/" || return
    export COFFERDAM_TEST_REGISTRY=$address
    touch "$dir/ready"
}
