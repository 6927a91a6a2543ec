# Two Compose projects: `site` from a compose file, and `jobs` generated from a module.
#
#   API_TOKEN=example cofferdam deploy
apiVersion: strata.huybrechts.xyz/v2
kind: deployment
meta: {name: containers}
spec:
  workspace: containers
  environments: [local]
---
apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta: {name: containers}
spec:
  namespaces: [site, jobs]
  provisioners:
    # Without `mode`, each namespace is a Swarm stack.
    - {name: docker, tool: compose, configuration: {mode: compose}}
  execution:
    - {name: web, provisioner: docker}
---
apiVersion: strata.huybrechts.xyz/v2
kind: environment
meta: {name: local}
spec:
  variables: [{key: IMAGE, store: environment, value: IMAGE, default: "busybox:1.37"}]
  secrets: [{key: API_TOKEN, store: environment, value: API_TOKEN}]
---
apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: site}
spec:
  modules: [{name: site, module: site}]
---
apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: site}
spec:
  type: compose
  compose_file: site/compose.yml
---
apiVersion: strata.huybrechts.xyz/v2
kind: namespace
meta: {name: jobs}
spec:
  modules: [{name: clock, module: clock}]
---
apiVersion: strata.huybrechts.xyz/v2
kind: module
meta: {name: clock}
spec:
  type: compose
  services:
    - name: clock
      image: ${var:IMAGE}
      command: [sh, -c, "while sleep 60; do date >> /data/ticks; done"]
      restart: unless-stopped
      environment: [{key: TOKEN, value: "${secret:API_TOKEN}"}]
      mounts: [{volume_ref: ticks, target_path: /data}]
      configuration: {stop_grace_period: 1s}
