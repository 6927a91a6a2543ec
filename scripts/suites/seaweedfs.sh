# shellcheck shell=bash disable=SC2154 # dev_cache and lab come from setup.sh and scripts/test

# Starts an S3 server that honours conditional writes, with the bucket `ledgers`.
prepare_seaweedfs() {
    conda_install seaweedfs seaweedfs=4.18 || return
    local part ports=() port
    for part in master volume filer s3; do
        port=$(free_port)
        ports+=("-$part.port=$port" "-$part.port.grpc=$(free_port)")
    done
    export COFFERDAM_TEST_SEAWEEDFS=127.0.0.1:$port
    mkdir "$lab/seaweedfs"
    AWS_ACCESS_KEY_ID=test-key-id AWS_SECRET_ACCESS_KEY=test-secret-key \
        "$dev_cache/seaweedfs/bin/weed" server -ip=127.0.0.1 -ip.bind=127.0.0.1 -dir="$lab/seaweedfs" -s3 \
        -master.telemetry=false -master.volumeSizeLimitMB=256 -s3.port.iceberg=0 "${ports[@]}" \
        >"$lab/seaweedfs.log" 2>&1 </dev/null &
    # It takes many seconds over a gentler signal.
    on_exit "{ kill -KILL $! && wait $!; } 2>/dev/null"
    local put=(curl --fail --max-time 5 --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 --user test-key-id:test-secret-key
        --header x-amz-content-sha256:UNSIGNED-PAYLOAD --request PUT)
    # While it makes the bucket's volumes, one write may pass and the next stall.
    await "${put[@]}" "http://$COFFERDAM_TEST_SEAWEEDFS/ledgers" &&
        await "${put[@]}" --fail-early --data ready "http://$COFFERDAM_TEST_SEAWEEDFS/ledgers/ready/[1-20]/file"
}
