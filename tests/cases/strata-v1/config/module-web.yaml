apiVersion: strata.huybrechts.xyz/v1
kind: module
meta:
  name: web
  annotations: {description: About web}
  labels: {version: "2.1.0", owner: module}
  tags: [module, sample]
spec:
  type: compose
  source: {repository: shop, source_path: services/web, target_path: web_files, description: Its files}
  references: {variables: [SIZE], secrets: [API_TOKEN, DB_PASSWORD], features: [CACHE]}
  properties:
    mounts: [{name: cache, type: volume, chmod: "0644", target_path: /cache, source_path: /srv/cache, description: Cache}]
    checks: [{name: up, label: Up, target: web, type: http, interval: 30s, timeout: 5s, retries: 3, endpoint: /up}]
    endpoints: [{name: site, label: Site, url: "http://shop.test", description: The site, type: http, port: 80, protocol: tcp}]
  configuration: {networks: {outer: {driver: bridge}}, other: 1}
  files:
    - {source: services/web/web.conf, target: web.conf}
    - {source: "services/web/pages/*.html", target: pages/}
    - {source: "services/web/**/*.css", target: styles/}
  services:
    - name: web
      image: web:1
      command: [serve, --port, "80"]
      restart: unless-stopped
      ports: ["8080:80"]
      depends_on: [worker, "@database/main", "@database/database"]
      environment:
        - {key: MODE, value: production}
        - {key: HASH, value: "$$2y$$10"}
        - {key: URL, value: "db://app:${DB_PASSWORD}@main/${SIZE}"}
        - {key: WORKERS, var: SIZE}
        - {key: TOKEN, secret: API_TOKEN}
        - {key: USE_CACHE, feature: CACHE}
      mounts:
        - {name: settings, type: bind, source_path: /srv/web.conf, target_path: /etc/web.conf, chmod: "0644"}
        - {name: here, type: bind, source_path: ./web.conf, target_path: /web.conf}
        - {name: uploads, volume_ref: shared_data, target_path: /uploads}
        - {volume_ref: shared_data}
      healthcheck: {name: up, label: Up, type: http, target: "http://localhost/up", interval: 30s, timeout: 5s, retries: 3}
      configuration: {networks: [outer], labels: {a: b}, restart: always}
    - name: worker
      image: web:1
      environment: [{key: REPLACED, value: "1"}]
      configuration: {environment: {EXTRA: "1"}}
      healthcheck: {name: port, type: tcp, target: "localhost:9000"}
    - name: probe
      image: web:1
      mounts: [{name: scratch, type: volume, target_path: /scratch}]
      healthcheck: {name: path, type: http, endpoint: "http://localhost/ready"}
