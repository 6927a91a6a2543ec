#!/usr/bin/env bash
set -eu

# shellcheck disable=SC2154 # an output of the `database` stage
echo "connecting to $database_address with the password $DB_PASSWORD"
echo "127.0.0.1:8080" >"$BUILD_PATH/address"
