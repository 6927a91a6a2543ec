# shellcheck shell=bash disable=SC2154 # dev_cache comes from setup.sh

prepare_mise() {
    conda_install mise mise=2026.4.3 || return
    export COFFERDAM_TEST_MISE=$dev_cache/mise/bin/mise
}
