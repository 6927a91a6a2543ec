apiVersion: strata.huybrechts.xyz/v1
kind: dns
meta:
  name: public_names
  annotations: {description: About public_names}
  labels: {version: "2.1.0", owner: dns}
  tags: [dns, sample]
spec:
  provider: lab
  references: {variables: [ADDRESS], secrets: [API_TOKEN]}
  zones:
    - name: shop.test
      ttl: 600
      records:
        - {name: "@", type: A, value: 10.0.0.1, ttl: 60}
        - {name: www, type: A, var: ADDRESS}
        - {name: proof, type: TXT, secret: API_TOKEN}
        - {name: late, type: A, output_key: address}
        - {name: "@", type: MX, value: mail.shop.test, priority: 10}
    - {name: empty.test}
