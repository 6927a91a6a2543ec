apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta: {name: of_tenant, labels: {}}
spec:
  properties: {region: tenant}
