apiVersion: strata.huybrechts.xyz/v1
kind: deployment
meta:
  name: shop_early
  annotations: {description: About shop_early}
  labels: {version: "2.1.0", owner: deployment}
  tags: [deployment, sample]
spec:
  configurations: [{name: registry, file: config/configuration.yaml, description: What exists}]
  workspace: {name: platform, file: early/workspace.yaml}
  environments: [config/environment-base.yaml]
  approvals: {approvers: {ops: {type: user, value: ops}}}
  stages: [{name: machines, topology: single, approval: {approvers: [ops]}}]
