apiVersion: strata.huybrechts.xyz/v2
kind: solution
meta: {name: shop, labels: {}}
spec:
  description: The shop
