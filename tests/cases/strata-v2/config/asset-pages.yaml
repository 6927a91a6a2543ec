apiVersion: strata.huybrechts.xyz/v2
kind: asset
meta: {name: plain_pages}
spec:
  {source_path: assets/contracts/a.json}
