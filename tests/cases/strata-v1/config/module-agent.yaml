apiVersion: strata.huybrechts.xyz/v1
kind: module
meta: {name: agent, labels: {}}
spec:
  type: script
  source: {repository: shop, source_path: services/agent}
  configuration: {level: 1}
