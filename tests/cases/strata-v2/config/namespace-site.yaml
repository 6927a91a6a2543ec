apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta:
  name: site
  annotations: {description: About site}
  labels: {version: "2.1.0", owner: namespace}
  tags: [namespace, sample]
spec:
  type: shared
  modules:
    - {name: front, module: web, description: The site, slot_type: main, configuration: {other: 2}}
    - {name: store, module: database}
    - {name: spare, module: agent, enabled: false}
  configuration: {quota: 1}
  custom: {a: 1}
  default_labels: {tier: web}
  custom_labels: {b: "1"}
