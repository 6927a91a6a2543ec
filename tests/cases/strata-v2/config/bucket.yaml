apiVersion: strata.huybrechts.xyz/v2
kind: resource
meta: {name: plain_bucket}
spec:
  {provider_type: lab, resource_type: object-store}
