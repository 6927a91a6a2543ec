apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: inline_chart}
spec:
  {type: helm, source: {chart_name: queue, chart_repository: "https://charts.shop.test"}, configuration: {size: 1}}
