apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta: {name: test}
spec:
  variables: [{key: CIDR, store: constant, value: 10.0.1.0/24}]
  secrets: [{key: token, store: constant, value: not-a-real-one}]
