apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta:
  name: shop_prod
  annotations: {description: About shop_prod}
  labels: {version: "2.1.0", owner: deployment}
  tags: [deployment, sample]
spec:
  extends: shop_base
  configurations: [registry]
  layers: {segments: {environment: prod}}
  lifecycle:
    deploy_run_before:
      description: Announces
      scripts: [{file: deploy/scripts/run.sh, scope: deployment, priority: 100, description: Runs}]
  stages:
    - step: machines
      description: The servers
      enabled: true
      on_failure: stop
      secrets: [API_TOKEN]
      timeouts: {setup: 60, check: 60, plan: 60, apply: 60, destroy: 60}
      health_checks:
        - {name: site, type: http, url: "http://127.0.0.1:9/", expect_status: 204, timeout: 1}
        - {name: port, type: tcp, host: 127.0.0.1, port: 9}
    - {step: release, helm_namespaces: [cluster]}
  workspace: shop_platform
  environments: [prod]
  tenant: acme
  version: release_two
  providers: [{slot: main, provider: lab_north}]
  assets: [{slot: pages, asset: regional_pages}]
  properties: {from_deployment: 1}
  custom: {deployment_note: 1}
