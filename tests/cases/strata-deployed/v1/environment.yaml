apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta: {name: prod, labels: {}}
spec:
  properties: {region: for-terraform}
  variables: [{key: SIZE, store: constant, value: 3}]
  secrets: [{key: TOKEN, store: environment, value: SHOP_TOKEN}]
