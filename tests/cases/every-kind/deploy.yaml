apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta: {name: deploy}
spec:
  workspace: {name: site, file: site.yaml}
  environments: [test.yaml]
  stages: [{name: infra, provisioner: tf}]
