apiVersion: strata.huybrechts.xyz/v2
kind: artifact
meta: {name: worker_image}
spec:
  image_name: shop/worker
  image_tag: "1.0"
  registry: images.shop.test
  description: The worker
  properties: {a: 1}
  configuration: {b: 1}
  custom: {c: 1}
