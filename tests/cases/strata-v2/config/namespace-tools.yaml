apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: tools}
spec:
  modules: [{name: written, module: by_hand}]
