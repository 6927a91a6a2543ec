apiVersion: strata.huybrechts.xyz/v1
kind: module
meta: {name: database, labels: {}}
spec:
  type: compose
  source: {repository: shop, source_path: database}
  references: {variables: [SIZE], secrets: [TOKEN]}
  files: [{source: "database/*.txt", target: texts/}]
  services:
    - name: main
      image: 127.0.0.1:5000/busybox:lab
      command: [sleep, "3600"]
      environment:
        - {key: PASSWORD, value: "${TOKEN}"}
        - {key: SIZE, var: SIZE}
        - {key: HASH, value: "$$2y$$10"}
      mounts:
        - {volume_ref: data, target_path: /data}
        - {type: bind, source_path: ./database/texts/greeting.txt, target_path: /greeting}
      configuration: {stop_grace_period: 0s, deploy: {update_config: {monitor: 100ms}}}
