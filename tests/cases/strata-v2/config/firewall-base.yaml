apiVersion: strata.huybrechts.xyz/v2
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
    - {name: ssh, priority: 100, direction: in, proto: tcp, port: 22, from: "${var:RANGE}", interface: eth0, comment: SSH, custom: {a: 1}}
    - {direction: in, proto: tcp, port: [443, "8000:8080"], comment: First}
    - {direction: in, proto: tcp, port: [443, "8000:8080"], comment: Again}
  deny: [{direction: out, proto: udp, port: "100:200", to: 10.9.0.0/16}]
  configuration: {stateful: true}
  custom: {a: 1}
  default_tags: {a: "1"}
  custom_tags: {b: "1"}
