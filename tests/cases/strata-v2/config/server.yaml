apiVersion: strata.huybrechts.xyz/v2
kind: resource
meta:
  name: big_server
  annotations: {description: About big_server}
  labels: {version: "2.1.0", owner: resource}
  tags: [resource, sample]
spec:
  provider_type: lab
  resource_type: server
  unit_cost: 4.5
  category: compute
  subcategory: virtual
  dependencies: [{category: network, subcategory: private, resource_type: net, description: Needs one, optional: true}]
  storage:
    install_path: /opt/shop
    disks: [{name: first, size: 20, label: root, mount: /opt/root}, {size: 40, label: data, mount: /opt/shop}]
    volumes: [{name: data, path: /opt/shop/data}, {path: /opt/shop/logs}]
    parameters: {raid: 1}
  configuration: {image: debian, cpu: {cores: 2, kind: shared}, size: "${var:SIZE}"}
  custom: {backup: daily, deep: {a: 1}}
  default_tags: {a: "1", b: "1"}
  custom_tags: {c: "1"}
