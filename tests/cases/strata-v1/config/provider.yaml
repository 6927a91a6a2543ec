apiVersion: strata.huybrechts.xyz/v1
kind: provider
meta:
  name: lab_north
  annotations: {description: About lab_north}
  labels: {version: "2.1.0", owner: provider}
  tags: [provider, sample]
spec:
  properties: {type: lab, region: north, location: n1, organization: shop, version: "~> 1.0"}
  authentication: {method: cli, cli: {use_cli: true}}
  references: {variables: [SIZE], secrets: [API_TOKEN], features: [CACHE]}
  custom: {billing: a1}
  default_tags: {team: web}
