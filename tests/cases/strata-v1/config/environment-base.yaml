apiVersion: strata.huybrechts.xyz/v1
kind: environment
meta:
  name: base
  annotations: {description: About base}
  labels: {version: "2.1.0", owner: environment}
  tags: [environment, sample]
spec:
  properties: {region: north, sizes: {web: 1, db: 2}}
  custom: {note: base}
  variables:
    - {key: SIZE, store: constant, value: 3, description: How many}
    - {key: ADDRESS, store: constant, value: 10.0.0.2}
    - {key: RANGE, store: constant, value: 10.2.0.0/16}
    - {key: FROM_OUTSIDE, store: environment, value: SHOP_OUTSIDE}
  secrets:
    - {key: API_TOKEN, store: environment, value: SHOP_API_TOKEN, description: For the API}
    - {key: DB_PASSWORD, store: github, value: SHOP_DB_PASSWORD}
    - {key: HIDDEN_RANGE, store: environment, value: SHOP_HIDDEN_RANGE}
  features:
    - {key: CACHE, store: constant, value: false, description: Caches}
    - {key: BETA, store: constant, value: "true"}
