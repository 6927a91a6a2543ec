apiVersion: strata.huybrechts.xyz/v1
kind: firewall
meta: {name: web_rules, labels: {}}
spec:
  defaults: [{direction: out, permission: deny}]
  allow:
    - {direction: in, proto: tcp, port: [443, "8000:8080"]}
    - {direction: in, proto: tcp, port: 80, comment: Second}
    - {direction: in, proto: icmp}
