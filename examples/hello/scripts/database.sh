#!/usr/bin/env bash
set -eu

echo "127.0.0.1:$DB_PORT" >"$BUILD_PATH/address"
echo "the database listens on port $DB_PORT"
