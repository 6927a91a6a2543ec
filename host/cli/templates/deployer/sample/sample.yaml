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
    - name: site
      tool: my-deployer
      source: {source_path: site}
      configuration:
        target: index.html
  execution:
    - {name: site, provisioner: site}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec:
  variables: [{key: GREETING, store: constant, value: Hello}]
