#!/usr/bin/env bash
set -eu

rm -f "$BUILD_PATH/address"
echo "stopped the $STAGE_NAME"
