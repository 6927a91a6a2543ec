apiVersion: strata.huybrechts.xyz/v2
kind: provider
meta: {name: lab_north, labels: {}}
spec:
  {type: lab, region: north}
