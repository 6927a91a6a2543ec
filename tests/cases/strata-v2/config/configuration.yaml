apiVersion: strata.huybrechts.xyz/v2
kind: configuration
meta: {name: registry}
spec:
  additional_topologies: true
