# shellcheck shell=bash

prepare_cosign() {
    conda_use cosign cosign=3.0.4
}
