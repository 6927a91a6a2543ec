apiVersion: strata.huybrechts.xyz/v2
kind: firewall
meta: {name: web_rules}
spec:
  allow: [{direction: in, proto: icmp}]
