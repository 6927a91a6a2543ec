apiVersion: strata.huybrechts.xyz/v1
kind: workspace
meta:
  name: shop_platform
  annotations: {description: About shop_platform}
  labels: {version: "2.1.0", owner: workspace}
  tags: [workspace, sample]
spec:
  properties: {from_workspace: 1, region: west}
  custom: {workspace_note: 1}
  providers:
    - {name: main, file: config/provider.yaml, description: The main one}
    - {name: lab_south, file: config/provider-south.yaml}
  provisioners:
    - name: infra
      description: Machines
      provisioner: terraform
      source: {repository: shop, source_path: deploy/terraform, target_path: terraform}
      backend: {type: local, configuration: {path: shop.tfstate}}
      output: {format: strata}
    - name: narrow
      provisioner: terraform
      source: {repository: shop, source_path: deploy/terraform, target_path: narrow}
      output: {format: custom, emits: [features, workspace]}
    - name: config
      provisioner: ansible
      source: {repository: shop, source_path: deploy/ansible}
      properties: {playbook: site.yml, inventory: hosts.ini, ssh_private_key_secret: login_key, extra_vars: {colour: green}}
      configuration: {ip_output_key: address}
      references: {variables: [SIZE]}
    - {name: containers, provisioner: compose, source: {repository: shop, source_path: services}}
    - {name: charts, provisioner: helm, source: {repository: shop, source_path: charts}}
  topology:
    - name: single
      provider: main
      provisioner: infra
      type: single_node
      components: [{resource: web_host}, {resource: files}]
      namespaces: [{namespace: site}]
      volumes:
        - {name: shared_data, type: nfs, size: 10Gi, mount_path: /data, access_mode: ReadWriteMany, mode: "0755", driver: nfs, configuration: {server: a}}
        - {name: plain}
  resources:
    - name: web_host
      file: config/server.yaml
      description: Serves
      role: web
      count: 2
      depends_on: [files]
      firewalls: [base, web]
      subnet: front/a
      configuration: {cpu: {cores: 4}, added: true}
      custom: {owner: web}
      labels: {zone: a}
      tags: [front]
      modules: [{name: helper, file: config/module-agent.yaml, slot_type: sidecar, enabled: true, configuration: {level: 2}}]
    - {name: files, file: config/bucket.yaml, firewalls: [base]}
    - {name: unused, file: config/spare.yaml, enabled: true}
    - {name: outside, managed_by: provisioner}
  namespaces:
    - {name: site, file: config/namespace-site.yaml}
    - {name: tools, file: config/namespace-tools.yaml}
  firewalls:
    - {name: base, file: config/firewall-base.yaml}
    - {name: web, file: config/firewall-web.yaml}
  dns_zones: [{name: names, file: config/dns.yaml}]
  networks: [{name: wires, file: config/network.yaml}]
