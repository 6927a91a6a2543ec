apiVersion: strata.huybrechts.xyz/v1
kind: workspace
meta:
  name: shop_platform
  annotations: {description: About shop_platform}
  labels: {version: "2.1.0", owner: workspace}
  tags: [workspace, sample]
spec:
  providers: [{name: main, file: early/provider.yaml}]
  provisioners:
    - {name: infra, provisioner: terraform, source: {repository: shop, source_path: early/terraform, target_path: terraform}}
  topology:
    - name: single
      provider: main
      provisioner: infra
      type: single_node
      components: [{resource: web_host}, {resource: plain_bucket}]
      namespaces: [{namespace: site}]
      volumes: [{name: shared_data, type: replicated}]
  resources:
    - {name: web_host, file: config/server.yaml, role: web, count: 2, references: {store: plain_bucket.name}}
    - {name: plain_bucket, file: config/bucket.yaml, firewalls: [web, base]}
  namespaces: [{name: site, file: early/namespace.yaml}, {name: tools, file: config/namespace-tools.yaml}]
  firewalls: [{name: base, file: config/firewall-base.yaml}, {name: web, file: config/firewall-web.yaml}]
