apiVersion: strata.huybrechts.xyz/v1
kind: module
meta: {name: by_hand, labels: {}}
spec:
  type: compose
  source: {repository: shop, source_path: services/tools}
  compose_file: services/tools/compose.yml
  files: [{source: services/tools/tool.conf, target: conf/}]
