apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta:
  name: prod
  annotations: {description: About prod}
  labels: {version: "2.1.0", owner: environment}
  tags: [environment, sample]
spec:
  properties: {sizes: {web: 4}, extra: [1, 2]}
  variables: [{key: TIER, store: constant, value: gold, type: string}]
  overrides:
    properties: {region: east}
    resources:
      - {resource: web_host, description: Bigger, role: edge, count: 3, configuration: {cpu: {cores: 8}}, custom: {backup: hourly}, labels: {tier: gold}, tags: [big], firewalls: [base, web], depends_on: [files]}
      - {resource: unused, enabled: false}
    modules:
      - {module: agent, resource: web_host, slot_type: sidecar, enabled: true, configuration: {level: 3}}
      - {module: web, namespace: site, services: [{name: worker, image: "web:2"}]}
      - {module: remote_chart, chart_version: 2.0.0, configuration: {size: 2}}
    providers:
      - {provider: lab_south, file: config/provider-south-prod.yaml}
      - {provider: main, description: Moved, configuration: {region: south}}
