apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: sample}
spec:
  workspace: sample
  environments: [local]
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: sample}
spec:
  provisioners:
    - name: database
      tool: sqlite
      source: {source_path: migrations}
      configuration:
        database: shop.db
  execution:
    - {name: database, provisioner: database}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec: {}
