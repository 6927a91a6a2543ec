apiVersion: strata.huybrechts.xyz/v1
kind: module
meta: {name: remote_chart, labels: {}}
spec:
  type: helm
  source: {chart_name: cache, chart_version: 1.2.3, chart_repository: "https://charts.shop.test"}
  configuration: {size: 1}
