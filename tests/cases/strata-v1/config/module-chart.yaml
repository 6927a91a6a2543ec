apiVersion: strata.huybrechts.xyz/v1
kind: module
meta:
  name: local_chart
  annotations: {description: About local_chart}
  labels: {version: "2.1.0", owner: module}
  tags: [module, sample]
spec:
  type: helm
  source: {repository: shop, source_path: charts/app}
  release_name: shop-app
  kubernetes_namespace: shop
  references: {variables: [SIZE], secrets: [API_TOKEN], features: [CACHE]}
  configuration: {replicas: 2, nested: {a: 1}, token: "${secret:API_TOKEN}", size: "${var:SIZE}", cached: "${feature:CACHE}"}
  files: [{source: services/web/web.conf, target: extra.conf}]
  services:
    - name: api
      image: api:1
      command: [run]
      ports: ["80:80"]
      environment: [{key: MODE, value: production}, {key: WORKERS, var: SIZE}, {key: TOKEN, secret: API_TOKEN}, {key: USE_CACHE, feature: CACHE}]
      mounts: [{name: data, description: Rows, storage_class: fast, storage_size: 1Gi, target_path: /data}, {name: logs, storage_class: slow, storage_size: 2Gi, access_mode: ReadWriteMany}]
      healthcheck: {name: up, type: http, target: /up}
      configuration: {replicas: 3}
    - {name: local_chart, configuration: {enabled: true}}
