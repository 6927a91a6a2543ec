# One local chart, installed twice in your current cluster. `site` waits for `api`.
#
#   export DB_PASSWORD=correct-horse
#   cofferdam deploy
#   cofferdam destroy
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: shop}
spec:
  workspace: shop
  environments: [local]
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: shop}
spec:
  namespaces: [example-shop]
  provisioners:
    - {name: charts, tool: helm}
  execution:
    - {name: apps, provisioner: charts}
---
apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: example-shop}
spec:
  modules:
    - {name: api, module: api}
    - {name: site, module: site}
---
apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: api}
spec:
  type: helm
  source: {source_path: chart}
  configuration:
    password: "${secret:DB_PASSWORD}"
---
apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: site}
spec:
  type: helm
  source: {source_path: chart}
  services:
    - {name: site, depends_on: ["@api"]}
  configuration:
    greeting: "${var:GREETING}"
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec:
  variables: [{key: GREETING, store: constant, value: Welcome to the shop}]
  secrets: [{key: DB_PASSWORD, store: environment, value: DB_PASSWORD}]
