apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta:
  name: base
  annotations: {description: About base}
  labels: {version: "2.1.0", owner: environment}
  tags: [environment, sample]
spec:
  properties: {region: north, sizes: {web: 1, db: 2}, whole: "${var:SIZE}", flag: "${feature:CACHE}", hidden: "${secret:API_TOKEN}"}
  custom: {note: base}
  variables:
    - {key: SIZE, store: constant, value: 3, description: How many}
    - {key: TYPED, store: constant, value: 3, type: number}
    - {key: LISTED, store: constant, value: [a, b], type: list}
    - {key: ADDRESS, store: constant, value: 10.0.0.2}
    - {key: RANGE, store: constant, value: 10.2.0.0/16}
    - {key: FROM_OUTSIDE, store: environment, value: SHOP_OUTSIDE}
    - {key: IMAGE, store: artifact, value: worker_image, field: image_ref}
    - {key: IMAGE_TAG, store: artifact, value: worker_image, field: image_tag}
  secrets:
    - {key: API_TOKEN, store: environment, value: SHOP_API_TOKEN, description: For the API}
    - {key: DB_PASSWORD, store: github, value: SHOP_DB_PASSWORD}
  features:
    - {key: CACHE, store: constant, value: false, description: Caches}
    - {key: BETA, store: constant, value: "true"}
