apiVersion: strata.huybrechts.xyz/v1
kind: firewall
meta: {name: base}
spec:
  defaults: [{direction: in, permission: deny}]
  allow: [{direction: in, proto: tcp, port: 22, comment: first}]
