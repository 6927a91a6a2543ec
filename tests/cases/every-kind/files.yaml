apiVersion: strata.huybrechts.xyz/v1
kind: resource
meta: {name: files}
spec:
  properties: {provider_type: local, resource_type: bucket}
