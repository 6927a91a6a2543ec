apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: remote_chart}
spec:
  type: helm
  source: {chart_name: cache, chart_version: 1.2.3, remote: hub}
  configuration: {size: 1}
