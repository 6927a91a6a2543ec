apiVersion: strata.huybrechts.xyz/v1
kind: dns
meta: {name: names}
spec:
  zones: [{name: site.example, records: [{name: www, type: A, value: 127.0.0.1}]}]
