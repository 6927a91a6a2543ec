apiVersion: strata.huybrechts.xyz/v1
kind: namespace
meta: {name: tool_space, labels: {}}
spec:
  modules: [{name: written, file: config/module-written.yaml}]
