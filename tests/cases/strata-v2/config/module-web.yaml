apiVersion: strata.huybrechts.xyz/v2
kind: module
meta:
  name: web
  annotations: {description: About web}
  labels: {version: "2.1.0", owner: module}
  tags: [module, sample]
spec:
  type: compose
  source: {source_path: services/web, description: Its files}
  mounts: [{name: cache, type: volume, chmod: "0644", target_path: /cache, source_path: /srv/cache, description: Cache}]
  checks: [{name: up, label: Up, target: web, type: http, interval: 30s, timeout: 5s, retries: 3, endpoint: /up}]
  endpoints: [{name: site, label: Site, url: "http://shop.test", description: The site, type: http, port: 80, protocol: tcp}]
  configuration: {networks: {outer: {driver: bridge}}, other: 1}
  custom: {a: 1}
  default_labels: {app: web}
  custom_labels: {b: "1"}
  files:
    - {source: services/web/web.conf, target: copied.conf}
    - {source: "services/web/pages/*.html", target: html/}
  services:
    - name: web
      image: web:1
      command: [serve, --port, "80"]
      restart: unless-stopped
      ports: ["8080:80"]
      depends_on: [worker, "@database/main", "@database"]
      environment:
        - {key: MODE, value: production}
        - {key: HASH, value: "$$2y$$10"}
        - {key: URL, value: "db://app:${secret:DB_PASSWORD}@main/${var:SIZE}"}
        - {key: WORKERS, value: "${var:SIZE}"}
        - {key: TOKEN, value: "${secret:API_TOKEN}"}
        - {key: USE_CACHE, value: "${feature:CACHE}"}
      mounts:
        - {name: settings, type: bind, source_path: /srv/web.conf, target_path: /etc/web.conf, chmod: "0644"}
        - {name: here, type: bind, source_path: ./web.conf, target_path: /web.conf}
        - {name: uploads, volume_ref: shared_data, target_path: /uploads}
        - {volume_ref: shared_data}
      healthcheck: {name: up, label: Up, type: http, target: "http://localhost/up", interval: 30s, timeout: 5s, retries: 3}
      configuration: {networks: [outer], labels: {a: b}, restart: always}
    - name: worker
      artifact: worker_image
      healthcheck: {name: port, type: tcp, target: "localhost:9000"}
      environment: [{key: A, value: a}]
      configuration: {environment: {EXTRA: "1"}}
    - name: probe
      image: web:1
      mounts: [{name: scratch, type: volume, target_path: /scratch}]
      healthcheck: {name: path, type: http, endpoint: "http://localhost/ready"}
