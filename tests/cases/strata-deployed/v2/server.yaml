apiVersion: strata.huybrechts.xyz/v2
kind: resource
meta: {name: big_server, labels: {}}
spec:
  {provider_type: lab, resource_type: server, configuration: {login: "${secret:TOKEN}"}}
