apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: by_hand}
spec:
  type: compose
  source: {source_path: services/tools}
  services: [{name: tool, image: "tool:1"}]
  files: [{source: services/tools/tool.conf, target: conf/}]
