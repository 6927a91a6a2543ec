# shellcheck shell=bash

prepare_sops() {
    conda_use sops go-sops=3.13.1 age=1.3.1
}
