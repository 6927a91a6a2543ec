apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: prod}
spec:
  properties: {sizes: {web: 4}, extra: [1, 2]}
