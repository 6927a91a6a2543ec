apiVersion: strata.huybrechts.xyz/v1
kind: provider
meta: {name: lab_south, labels: {}}
spec:
  properties: {type: lab, region: north}
