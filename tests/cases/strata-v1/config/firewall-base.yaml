apiVersion: strata.huybrechts.xyz/v1
kind: firewall
meta:
  name: base_rules
  annotations: {description: About base_rules}
  labels: {version: "2.1.0", owner: firewall}
  tags: [firewall, sample]
spec:
  reset: true
  defaults: [{direction: in, permission: deny, comment: Closed}, {direction: out, permission: allow}]
  allow:
    - {direction: in, proto: tcp, port: 22, from: 10.0.0.0/8, interface: eth0, comment: SSH}
    - {direction: in, proto: tcp, port: 80, comment: First}
  deny: [{direction: out, proto: udp, port: "100:200", to: 10.9.0.0/16}]
