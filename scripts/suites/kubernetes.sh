# shellcheck shell=bash disable=SC2154 # lab comes from scripts/test

prepare_kubernetes() {
    conda_use kubernetes etcd=3.4.16 kubernetes-server=1.34.3 kubernetes-client=1.34.3 || return
    start_cluster kubernetes && export COFFERDAM_TEST_KUBECONFIG=$lab/kubernetes/config
}

# start_cluster NAME: an API server, whose kubeconfig is $lab/NAME/config. It has no nodes, so it
# keeps objects and runs none.
start_cluster() {
    [[ -f $lab/$1/ready ]] && return
    local dir=$lab/$1 store peer port token
    store=http://127.0.0.1:$(free_port) peer=http://127.0.0.1:$(free_port) port=$(free_port)
    mkdir -p "$dir"
    token=$(openssl rand -hex 16) && openssl genrsa -out "$dir/accounts.key" 2048 2>/dev/null || return
    echo "$token,tests,1,system:masters" >"$dir/tokens.csv"

    serve "$dir/etcd.log" etcd --data-dir "$dir/etcd" \
        --listen-client-urls "$store" --advertise-client-urls "$store" \
        --listen-peer-urls "$peer" --initial-advertise-peer-urls "$peer" --initial-cluster "default=$peer"
    serve "$dir/apiserver.log" kube-apiserver --etcd-servers "$store" \
        --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port "$port" \
        --endpoint-reconciler-type none --cert-dir "$dir/certificates" \
        --token-auth-file "$dir/tokens.csv" --authorization-mode RBAC \
        --service-account-key-file "$dir/accounts.key" --service-account-signing-key-file "$dir/accounts.key" \
        --service-account-issuer "https://127.0.0.1:$port" --service-cluster-ip-range 10.96.0.0/24 \
        --disable-admission-plugins ServiceAccount
    await test -s "$dir/certificates/apiserver.key" || return

    cat >"$dir/config" <<EOF
apiVersion: v1
kind: Config
current-context: lab
contexts: [{name: lab, context: {cluster: lab, user: tests}}]
users: [{name: tests, user: {token: "$token"}}]
clusters:
  - name: lab
    cluster:
      server: https://127.0.0.1:$port
      certificate-authority-data: $(openssl base64 -A -in "$dir/certificates/apiserver.crt")
EOF
    chmod 600 "$dir/config"
    await kubectl --kubeconfig "$dir/config" --cache-dir "$dir/cache" get --raw /readyz || return
    touch "$dir/ready"
}
