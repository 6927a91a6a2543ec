apiVersion: strata.huybrechts.xyz/v2
kind: provider
meta:
  name: lab_north
  annotations: {description: About lab_north}
  labels: {version: "2.1.0", owner: provider}
  tags: [provider, sample]
spec:
  type: lab
  region: north
  display_name: The north
  authentication: {method: cli, cli: {use_cli: true}}
  configuration: {retries: 2}
  custom: {billing: a1}
  default_tags: {team: web}
