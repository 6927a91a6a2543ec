apiVersion: strata.huybrechts.xyz/v1
kind: configuration
meta:
  name: registry
  annotations: {description: About registry}
  labels: {version: "2.1.0", owner: configuration}
  tags: [configuration, sample]
spec:
  providers:
    - name: lab
      description: A lab
      regions: [north, south]
      additional_resources: true
      resources: [{name: server, category: compute, subcategory: virtual}]
  additional_topologies: true
