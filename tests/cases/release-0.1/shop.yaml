apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: shop}
spec:
  provisioners:
    - {name: db, tool: terraform, source: {source_path: db}}
    - {name: notify, tool: script, source: {source_path: scripts}, script: {file: notify.sh}}
  execution:
    - {name: db, provisioner: db}
    - {name: notify, provisioner: notify, depends_on: [db]}
---
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: shop}
spec: {workspace: shop}
