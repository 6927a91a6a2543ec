apiVersion: strata.huybrechts.xyz/v1
kind: resource
meta: {name: big_server, labels: {}}
spec:
  properties: {provider_type: lab, resource_type: server}
