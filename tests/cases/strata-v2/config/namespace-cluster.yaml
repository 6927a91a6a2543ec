apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: cluster}
spec:
  modules:
    - {name: packaged, module: local_chart, configuration: {nested: {b: 2}}}
    - {name: pulled, module: remote_chart}
    - {name: inline, module: inline_chart}
