# The workspace says what to run, and in which order.
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: hello}
spec:
  provisioners:
    - name: greet
      tool: script
      source: {source_path: scripts}
      script: {file: greet.sh}
  execution:
    - {name: greet, provisioner: greet}
---
# An environment holds the values.
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: dev}
spec:
  variables:
    - {key: AUDIENCE, store: constant, value: world}
---
# A deployment puts the two together.
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: dev}
spec:
  workspace: hello
  environments: [dev]
