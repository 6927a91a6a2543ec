#!/usr/bin/env bash
set -eu

printf '{"%s_address": "%s"}' "$STAGE_NAME" "$(<"$BUILD_PATH/address")" >"$OUTPUT_PATH"
