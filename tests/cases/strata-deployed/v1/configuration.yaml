apiVersion: strata.huybrechts.xyz/v1
kind: configuration
meta: {name: registry}
spec:
  providers: [{name: lab, description: A lab, regions: [north], additional_resources: true}]
  additional_topologies: true
