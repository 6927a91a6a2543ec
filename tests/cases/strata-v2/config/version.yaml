apiVersion: strata.huybrechts.xyz/v2
kind: version
meta: {name: release_two}
spec:
  workspace: shop_platform
  description: The second
  promotion: {ring: prod, order: 2, wave: all}
  pins:
    images: {main: "db:2", probe: {version: "web:3", status: held, available: "4", reason: Waits, reviewed: "2026-03-15"}}
    charts: {remote_chart: 2.0.0}
    artifacts: {worker_image: "1.1"}
