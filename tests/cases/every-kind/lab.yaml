apiVersion: strata.huybrechts.xyz/v1
kind: provider
meta: {name: lab}
spec:
  properties: {type: local, region: here}
