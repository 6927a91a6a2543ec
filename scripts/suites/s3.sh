# shellcheck shell=bash disable=SC2154 # dev_cache and lab come from setup.sh and scripts/test

# Starts an S3 server that checks each request's signature. A bucket is a folder in $COFFERDAM_TEST_S3_BUCKETS.
prepare_s3() {
    conda_install s3 rclone=1.73.3 || return
    local address
    address=127.0.0.1:$(free_port)
    export COFFERDAM_TEST_S3=http://$address COFFERDAM_TEST_S3_BUCKETS=$lab/s3
    mkdir -p "$COFFERDAM_TEST_S3_BUCKETS/state"
    serve "$lab/s3.log" "$dev_cache/s3/bin/rclone" serve s3 --config "" --cache-dir "$lab/s3-cache" \
        --addr "$address" --auth-key test-key-id,test-secret-key "$COFFERDAM_TEST_S3_BUCKETS"
    await curl --noproxy '*' "$COFFERDAM_TEST_S3"
}
