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
    - name: app
      tool: kustomize
      source: {source_path: app}
      configuration:
        overlay: overlays/test
  execution:
    - {name: app, provisioner: app}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec: {}
