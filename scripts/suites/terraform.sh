# shellcheck shell=bash disable=SC2154 # dev_cache comes from setup.sh

prepare_terraform() {
    conda_use terraform opentofu=1.11.5 terraform=1.15.5 terraform-provider-{random,external} || return
    # A mirror of the providers, so that no test needs a registry. OpenTofu has its own name for it.
    export COFFERDAM_TEST_PROVIDERS=$dev_cache/terraform/plugins
    [[ -d $COFFERDAM_TEST_PROVIDERS/registry.opentofu.org/hashicorp/external ]] ||
        cp -rT "$COFFERDAM_TEST_PROVIDERS"/registry.{terraform.io,opentofu.org}
}
