apiVersion: strata.huybrechts.xyz/v1
kind: namespace
meta:
  name: site_space
  annotations: {description: About site_space}
  labels: {version: "2.1.0", owner: namespace}
  tags: [namespace, sample]
spec:
  type: shared
  references: {variables: [SIZE]}
  modules:
    - {name: front, file: config/module-web.yaml, description: The site}
    - {name: store, file: config/module-db.yaml}
    - {name: packaged, file: config/module-chart.yaml}
    - {name: pulled, file: config/module-remote-chart.yaml}
