# shellcheck shell=bash

# The store asks with curl. Each test starts its own stand-in for the server.
prepare_infisical() {
    have curl || debian_install curl
}
