apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: database}
spec:
  type: compose
  source: {source_path: services/db}
  services:
    - name: main
      image: db:1
      environment: [{key: PASSWORD, value: "${secret:DB_PASSWORD}"}]
      mounts: [{name: data, volume_ref: shared_data, target_path: /var/lib/db}]
      healthcheck: {name: ready, type: command, command: [ready, -q]}
    - {name: database, image: "db:1", mounts: [{type: bind, source_path: pages, target_path: /pages}]}
