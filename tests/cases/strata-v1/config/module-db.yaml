apiVersion: strata.huybrechts.xyz/v1
kind: module
meta: {name: database, labels: {}}
spec:
  type: compose
  source: {repository: shop, source_path: services/db}
  references: {secrets: [DB_PASSWORD]}
  services:
    - name: main
      image: db:1
      environment: [{key: PASSWORD, secret: DB_PASSWORD}]
      mounts: [{name: data, volume_ref: shared_data, target_path: /var/lib/db}]
      healthcheck: {name: ready, type: command, command: [ready, -q]}
    - {name: database, image: "db:1", mounts: [{type: bind, source_path: pages, target_path: /pages}]}
