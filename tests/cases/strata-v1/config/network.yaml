apiVersion: strata.huybrechts.xyz/v1
kind: network
meta:
  name: private_networks
  annotations: {description: About private_networks}
  labels: {version: "2.1.0", owner: network}
  tags: [network, sample]
spec:
  references: {variables: [RANGE], secrets: [HIDDEN_RANGE]}
  networks:
    - name: front
      description: The front
      address_space: [{value: 10.0.0.0/16}, {var: RANGE}, {secret: HIDDEN_RANGE}]
      subnets:
        - {name: a, description: First, cidr: {value: 10.0.1.0/24}}
        - {name: b, cidr: {var: RANGE}}
        - {name: c, cidr: {secret: HIDDEN_RANGE}}
      peerings: [{name: to_back, target: back}]
    - name: back
      address_space: [{value: 10.1.0.0/16}]
      subnets: [{name: a, cidr: {value: 10.1.1.0/24}}]
