apiVersion: strata.huybrechts.xyz/v1
kind: network
meta: {name: wires}
spec:
  networks:
    - name: main
      address_space: [{value: 10.0.0.0/16}]
      subnets: [{name: front, cidr: {var: CIDR}}]
