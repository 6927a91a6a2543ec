apiVersion: strata.huybrechts.xyz/v1
kind: namespace
meta: {name: site_space, labels: {}}
spec:
  modules: [{name: store, file: module.yaml}]
