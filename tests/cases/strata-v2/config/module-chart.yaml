apiVersion: strata.huybrechts.xyz/v2
kind: module
meta:
  name: local_chart
  annotations: {description: About local_chart}
  labels: {version: "2.1.0", owner: module}
  tags: [module, sample]
spec:
  type: helm
  source: {source_path: charts/app}
  release_name: shop-app
  kubernetes_namespace: shop
  configuration: {replicas: 2, nested: {a: 1}, token: "${secret:API_TOKEN}", size: "${var:SIZE}", cached: "${feature:CACHE}"}
  default_labels: {app: shop}
  custom: {a: 1}
  files: [{source: services/web/web.conf, target: extra.conf}]
  services:
    - name: api
      image: api:1
      environment: [{key: MODE, value: production}, {key: TOKEN, value: "${secret:API_TOKEN}"}]
      mounts: [{name: data, storage_class: fast, storage_size: 1Gi, access_mode: ReadWriteMany, description: Rows, target_path: /data}]
      configuration: {replicas: 3}
    - {name: local_chart, configuration: {enabled: true}}
