apiVersion: strata.huybrechts.xyz/v2
kind: dns
meta:
  name: public_names
  annotations: {description: About public_names}
  labels: {version: "2.1.0", owner: dns}
  tags: [dns, sample]
spec:
  provider: lab
  zones:
    - name: shop.test
      ttl: 600
      records:
        - {name: "@", type: A, value: 10.0.0.1, ttl: 60, description: Apex, notes: Ours, custom: {proxied: true}}
        - {name: www, type: A, value: "${var:ADDRESS}"}
        - {name: proof, type: TXT, value: "${secret:API_TOKEN}"}
        - {name: "@", type: MX, value: "mail.${value:tenant.acme.meta.name}.test", priority: 10}
      configuration: {a: 1}
      custom: {b: 1}
      default_tags: {c: "1"}
      custom_tags: {d: "1"}
    - {name: empty.test}
