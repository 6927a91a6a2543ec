apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: site_v2, labels: {}}
spec:
  modules: [{name: store, module: database}]
