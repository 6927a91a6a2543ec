apiVersion: strata.huybrechts.xyz/v2
kind: asset
meta: {name: greetings, labels: {}}
spec:
  source_path: "database/*.txt"
