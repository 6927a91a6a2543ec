apiVersion: strata.huybrechts.xyz/v2
kind: workspace
meta:
  name: shop_platform
  annotations: {description: About shop_platform}
  labels: {version: "2.1.0", owner: workspace}
  tags: [workspace, sample]
spec:
  properties: {from_workspace: 1, region: west}
  custom: {workspace_note: 1}
  configuration: {a: 1}
  default_tags: {managed: "yes"}
  providers: [{slot: main, provider: lab_south}, lab_south]
  provisioners:
    - name: infra
      description: Machines
      tool: terraform
      source: {source_path: deploy/terraform, target_path: terraform}
      depends_on: [shared]
    - {name: shared, tool: terraform, source: {source_path: deploy/shared}}
    - {name: naming, tool: terraform, source: {source_path: deploy/names}, backend: {type: local, configuration: {path: names.tfstate}}}
    - {name: containers, tool: compose, source: {source_path: services}, configuration: {mode: compose}}
    - {name: charts, tool: helm, source: {source_path: charts}}
    - {name: notes, tool: script, source: {source_path: deploy/scripts}, script: {file: run.sh, args: [a]}}
  execution:
    - {name: machines, provisioner: infra, topologies: [single], firewalls: [base_rules], assets: [contracts, pages, own_repository], scope: infra}
    - {name: names, provisioner: naming, dns_zones: [public_names], networks: [private_networks], depends_on: [machines]}
    - {name: run, provisioner: containers, namespaces: [site, tools], depends_on: [machines]}
    - {name: release, provisioner: charts, namespaces: [cluster], depends_on: [machines]}
    - {name: tell, provisioner: notes, resources: [files], depends_on: [run]}
  topology:
    - name: single
      type: single_node
      components:
        - {resource: web_host, modules: [{name: helper, module: agent, slot_type: sidecar, description: Helps, configuration: {level: 2}}]}
        - {resource: files}
      namespaces: [{namespace: site}]
      volumes:
        - {name: shared_data, type: nfs, size: 10Gi, mount_path: /data, access_mode: ReadWriteMany, mode: "0755", driver: nfs, configuration: {server: a}}
        - {name: plain}
  resources:
    - name: web_host
      resource: big_server
      description: Serves
      role: web
      count: 2
      depends_on: [files]
      firewalls: [base_rules, web_rules]
      dns_zones: [public_names]
      subnet: {network: private_networks, subnet: a}
      configuration: {cpu: {cores: 4}, added: true}
      custom: {owner: web, deep: {b: 1}}
      labels: {zone: a}
      tags: [front]
      default_tags: {a: "2"}
      custom_tags: {d: "1"}
    - {name: files, resource: plain_bucket}
    - {name: unused, resource: plain_bucket, enabled: false}
    - {name: outside, managed_by: provisioner}
  namespaces: [site, tools, cluster]
  firewalls: [base_rules, web_rules]
  dns_zones: [public_names]
  networks: [private_networks]
  assets: [contracts, own_repository, {slot: pages, asset: plain_pages}]
