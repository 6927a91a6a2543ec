# shellcheck shell=bash disable=SC2154 # lab comes from scripts/test

# Starts a Vault that keeps everything in memory, and exports its address and root token.
prepare_vault() {
    conda_use vault vault=1.21.4 || return
    local address token=test-root
    address=127.0.0.1:$(free_port)
    serve "$lab/vault.log" vault server -dev -dev-no-store-token \
        -dev-listen-address="$address" -dev-root-token-id=$token
    await env VAULT_ADDR="http://$address" VAULT_TOKEN=$token vault kv put secret/ready value=1 || return
    export COFFERDAM_TEST_VAULT=http://$address COFFERDAM_TEST_VAULT_TOKEN=$token
}
