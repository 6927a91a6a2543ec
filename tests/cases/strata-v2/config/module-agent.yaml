apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: agent}
spec:
  type: script
  source: {remote: library, source_path: agent}
  configuration: {level: 1}
