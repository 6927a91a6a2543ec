apiVersion: strata.huybrechts.xyz/v1
kind: resource
meta: {name: box}
spec:
  properties: {provider_type: local, resource_type: virtualmachine}
  configuration: {size: small}
