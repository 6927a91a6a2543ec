apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: database, labels: {}}
spec:
  type: compose
  source: {source_path: database}
  services:
    - name: main
      image: 127.0.0.1:5000/busybox:lab
      command: [sleep, "3600"]
      environment:
        - {key: PASSWORD, value: "${secret:TOKEN}"}
        - {key: SIZE, value: "${var:SIZE}"}
        - {key: HASH, value: "$$2y$$10"}
      mounts:
        - {volume_ref: data, target_path: /data}
        - {type: bind, source_path: ./store/greeting.txt, target_path: /greeting}
      configuration: {stop_grace_period: 0s, deploy: {update_config: {monitor: 100ms}}}
