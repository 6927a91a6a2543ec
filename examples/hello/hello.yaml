# Two script stages. `database` gives an output, which `site` uses along with a secret.
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: hello}
spec:
  workspace: hello
  environments: [local]
  lifecycle:
    deploy_output: {scripts: [scripts/outputs.sh]}
    deploy_destroy: {scripts: [scripts/destroy.sh]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: hello}
spec:
  provisioners:
    - {name: database, tool: script, source: {source_path: scripts}, script: {file: database.sh}}
    - {name: site, tool: script, source: {source_path: scripts}, script: {file: site.sh}}
  execution:
    - {name: database, provisioner: database}
    - {name: site, provisioner: site, depends_on: [database]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec:
  variables: [{key: DB_PORT, store: constant, value: 5432}]
  secrets: [{key: DB_PASSWORD, store: environment, value: DB_PASSWORD}]
