# Writes a settings file on a machine that you can reach by SSH.
#
#   export SITE_HOST=web.example.com SITE_FOLDER=/tmp/site API_TOKEN=...
#   cofferdam deploy
#
# ssh uses your own agent and configuration, unless SSH_PRIVATE_KEY holds a key.
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: site}
spec:
  workspace: site
  environments: [demo]
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: site}
spec:
  provisioners:
    - name: site
      tool: ansible
      source: {source_path: site}
      configuration:
        inventory: "${var:site_host},"
        extra_vars: {title: Hello}
  execution:
    - {name: site, provisioner: site}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: demo}
spec:
  variables:
    - {key: site_host, store: environment, value: SITE_HOST}
    - {key: site_folder, store: environment, value: SITE_FOLDER}
  secrets:
    - {key: api_token, store: environment, value: API_TOKEN}
