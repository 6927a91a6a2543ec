apiVersion: strata.huybrechts.xyz/v2
kind: asset
meta: {name: contracts}
spec:
  {description: Contracts, source_path: assets/contracts}
