apiVersion: strata.huybrechts.xyz/v1
kind: firewall
meta: {name: web}
spec:
  allow:
    - {direction: in, proto: tcp, port: 22, comment: second}
    - {direction: in, proto: tcp, port: [80, 443]}
