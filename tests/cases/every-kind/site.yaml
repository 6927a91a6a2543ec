apiVersion: strata.huybrechts.xyz/v1
kind: workspace
meta: {name: site}
spec:
  providers: [{name: lab, file: lab.yaml}]
  provisioners: [{name: tf, provisioner: terraform, source: {source_path: terraform}}]
  resources:
    - {name: box, file: box.yaml, role: node, count: 2, firewalls: [base, web]}
    - {name: files, file: files.yaml}
  firewalls: [{name: base, file: base.yaml}, {name: web, file: web.yaml}]
  dns_zones: [{name: names, file: names.yaml}]
  networks: [{name: wires, file: wires.yaml}]
  topology:
    - {name: single, provider: lab, provisioner: tf, type: single, components: [{resource: box}]}
