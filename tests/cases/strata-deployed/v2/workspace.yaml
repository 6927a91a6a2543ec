apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: platform, labels: {}}
spec:
  providers: [lab_north]
  provisioners:
    - {name: infra, tool: terraform, source: {source_path: deploy/terraform, target_path: terraform}}
    - {name: config, tool: ansible, source: {source_path: ansible}}
    - {name: containers, tool: compose, source: {source_path: database}}
  execution:
    - {name: machines, provisioner: infra, resources: [web], assets: [texts]}
    - {name: configure, provisioner: config, resources: [web], depends_on: [machines]}
    - {name: run, provisioner: containers, namespaces: [site_v2], depends_on: [configure]}
  resources: [{name: web, resource: big_server}]
  namespaces: [site_v2]
  assets: [{slot: texts, asset: greetings}]
