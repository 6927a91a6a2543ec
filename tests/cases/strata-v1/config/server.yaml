apiVersion: strata.huybrechts.xyz/v1
kind: resource
meta:
  name: big_server
  annotations: {description: About big_server}
  labels: {version: "2.1.0", owner: resource}
  tags: [resource, sample]
spec:
  properties: {provider_type: lab, resource_type: server, unit_cost: 4.5}
  references: {variables: [SIZE], secrets: [API_TOKEN]}
  dependencies: [{category: network, subcategory: private, resource_type: net, description: Needs one, optional: true}]
  storage:
    install_path: /opt/shop
    disks: [{name: first, size: 20, label: root, mount: /opt/root}, {size: 40, label: data, mount: /opt/shop}]
    volumes: [{name: data, path: /opt/shop/data}, {path: /opt/shop/logs}]
    parameters: {raid: 1}
  configuration: {image: debian, cpu: {cores: 2, kind: shared}}
  custom: {backup: daily}
