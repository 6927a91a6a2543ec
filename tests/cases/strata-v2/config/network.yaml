apiVersion: strata.huybrechts.xyz/v2
kind: network
meta:
  name: private_networks
  annotations: {description: About private_networks}
  labels: {version: "2.1.0", owner: network}
  tags: [network, sample]
spec:
  networks:
    - name: front
      description: The front
      address_space: [10.0.0.0/16, "${var:RANGE}"]
      subnets:
        - {name: a, description: First, cidr: 10.0.1.0/24, configuration: {a: 1}, custom: {b: 1}}
        - {name: b, cidr: "${var:RANGE}"}
      peerings: [{name: to_back, target: back}]
      configuration: {a: 1}
      custom: {b: 1}
      default_tags: {c: "1"}
      custom_tags: {d: "1"}
    - name: back
      address_space: [10.1.0.0/16]
      subnets: [{name: a, cidr: 10.1.1.0/24}]
