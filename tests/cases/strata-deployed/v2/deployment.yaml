apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: shop_v2, labels: {}}
spec:
  {workspace: platform, environments: [prod]}
