apiVersion: strata.huybrechts.xyz/v2
kind: provider
meta: {name: lab_south}
spec:
  {type: lab, region: south}
