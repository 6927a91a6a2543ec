apiVersion: strata.huybrechts.xyz/v1
kind: resource
meta: {name: plain_bucket, labels: {}}
spec:
  properties: {provider_type: lab, resource_type: object-store, category: storage, subcategory: blob}
