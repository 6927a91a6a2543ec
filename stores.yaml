# The stores that every project has. An entry of the same name in `cofferdam.yaml` replaces one.
stores:
  # A secret's ID is unique, so the integration's project and address choose nothing.
  bitwarden:
    env:
      BWS_ACCESS_TOKEN: {secret: true, named_by: authentication.api_key.api_key}
    command: [bws, secret, get, --output=json, --color=no, "{value}"]
    json: {pick: /value}

  # These are the requests that strata makes. The `infisical` program would not do: it ignores the
  # project when it has a service token, and takes any variable named TOKEN for its own.
  infisical:
    env:
      INFISICAL_ADDR: {from: endpoints.address, default: "https://app.infisical.com"}
      INFISICAL_PROJECT_ID: {from: configuration.project_id}
      INFISICAL_ENVIRONMENT: {from: configuration.environment, default: prod}
      INFISICAL_CLIENT_ID: {named_by: authentication.oauth2.client_id}
      INFISICAL_CLIENT_SECRET: {secret: true, named_by: authentication.oauth2.client_secret}
      INFISICAL_TOKEN:
        secret: true
        named_by: authentication.api_key.api_key
        login:
          command: [curl, --disable, --silent, --show-error, --fail, --globoff,
                    --proto, "=http,https", --proto-default, https,
                    --header, "Content-Type: application/json", --data-binary, "@-",
                    "{INFISICAL_ADDR}/api/v1/auth/universal-auth/login"]
          stdin: {clientId: "{INFISICAL_CLIENT_ID}", clientSecret: "{INFISICAL_CLIENT_SECRET}"}
          json: {pick: /accessToken}
    command: [curl, --disable, --silent, --show-error, --fail, --globoff,
              --proto, "=http,https", --proto-default, https,
              --header, "@-", --get,
              --data-urlencode, "environment={INFISICAL_ENVIRONMENT}",
              --data-urlencode, secretPath=/,
              --data-urlencode, "workspaceId={INFISICAL_PROJECT_ID}",
              "{INFISICAL_ADDR}/api/v3/secrets/raw"]
    stdin: "Authorization: Bearer {INFISICAL_TOKEN}"
    json: {list: /secrets, where: {secretKey: "{value}"}, pick: /secretValue, hidden: /secretValueHidden}

  sops:
    command: [sops, decrypt, --output-type=json, --extract, '["{field}"]', "{path}"]

  vault:
    env:
      VAULT_ADDR: {from: endpoints.address}
      VAULT_TOKEN: {secret: true, named_by: authentication.api_key.api_key}
    command: [vault, kv, get, -format=json, "-field={field}", "-version={version}", "{path}"]
    default_field: value
    json: {pick: ""}
