# shellcheck shell=bash disable=SC2154 # dev_cache and lab come from scripts/test

source scripts/suites/kubernetes.sh
source scripts/suites/registry.sh

prepare_helm() {
    conda_install helm3 kubernetes-helm=3.19.0 && conda_use helm4 kubernetes-helm=4.2.0 || return
    export COFFERDAM_TEST_HELM3=$dev_cache/helm3/bin/helm COFFERDAM_TEST_HELM4=$dev_cache/helm4/bin/helm
    prepare_kubernetes && prepare_registry && start_cluster other-cluster || return
    export COFFERDAM_TEST_OTHER_KUBECONFIG=$lab/other-cluster/config

    # A chart repository is a folder on a web server. Each test fills one below this.
    local port
    port=$(free_port)
    export COFFERDAM_TEST_CHARTS=$lab/charts COFFERDAM_TEST_CHARTS_URL=http://127.0.0.1:$port
    mkdir -p "$COFFERDAM_TEST_CHARTS"
    serve "$lab/charts.log" python3 -m http.server --bind 127.0.0.1 --directory "$COFFERDAM_TEST_CHARTS" "$port"
    await curl --fail --noproxy '*' "$COFFERDAM_TEST_CHARTS_URL"
}
