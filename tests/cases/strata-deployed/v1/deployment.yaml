apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta: {name: shop_v1, labels: {}}
spec:
  workspace: {name: platform, file: workspace.yaml}
  environments: [environment.yaml]
  stages:
    - {name: machines, topology: single}
    - {name: configure, provisioner: config, depends_on: [machines], secrets: [TOKEN]}
    - {name: run, provisioner: containers, depends_on: [configure]}
