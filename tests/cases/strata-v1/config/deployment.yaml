apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta:
  name: shop_prod
  annotations: {description: About shop_prod}
  labels: {version: "2.1.0", owner: deployment}
  tags: [deployment, sample]
spec:
  extends: config/deployment-base.yaml
  configurations: [{name: registry, file: config/configuration.yaml, description: What exists}]
  workspace: {name: platform, file: config/workspace.yaml, description: The shop}
  environments: [config/environment-prod.yaml]
  layers: {segments: {environment: prod}}
  lifecycle:
    deploy_run_before:
      description: Announces
      scripts: [{file: services/agent/run.sh, scope: deployment, priority: 100, description: Runs}]
  tenant: acme
  properties: {from_deployment: 1}
  custom: {deployment_note: 1}
  stages:
    - name: machines
      description: The servers
      topology: single
      scope: infra
      enabled: true
      on_failure: stop
      timeouts: {setup: 60, check: 60, plan: 60, apply: 60, destroy: 60}
      health_checks:
        - {name: site, type: http, url: "http://127.0.0.1:9/", expect_status: 204, timeout: 1}
        - {name: port, type: tcp, host: 127.0.0.1, port: 9}
        - {name: given, type: tcp, output_key: address}
    - {name: configure, provisioner: config, depends_on: [machines]}
    - {name: run, provisioner: containers, depends_on: [configure]}
    - {name: release, provisioner: charts, depends_on: [configure], secrets: [API_TOKEN], helm_namespaces: [site]}
