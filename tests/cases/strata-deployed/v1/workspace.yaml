apiVersion: strata.huybrechts.xyz/v1
kind: workspace
meta: {name: platform, labels: {}}
spec:
  providers: [{name: lab, file: provider.yaml}]
  provisioners:
    - {name: infra, provisioner: terraform, source: {repository: shop, source_path: terraform}}
    - {name: config, provisioner: ansible, source: {repository: shop, source_path: ansible}}
    - {name: containers, provisioner: compose, source: {repository: shop, source_path: database}}
  topology:
    - {name: single, provider: lab, provisioner: infra, type: single_node, components: [{resource: web}]}
  resources: [{name: web, file: server.yaml}]
  namespaces: [{name: site_v1, file: namespace.yaml}]
