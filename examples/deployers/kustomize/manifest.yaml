format: 1
name: kustomize
description: Applies a kustomization with `kubectl apply -k`.
steps: [plan, apply, plan_destroy, destroy]

settings:
  type: object
  additionalProperties: false
  properties:
    overlay:
      description: The kustomization's folder, within the provisioner's source.
      type: string
      default: .
    context:
      description: A context of the kubeconfig, in place of its current one.
      type: string
    namespace:
      description: For all the objects, in place of the context's.
      type: string
      pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?$

access: {presets: [kubernetes], network: true}
tools:
  kubectl: [kubectl]

commands:
  live:
    tool: kubectl
    steps: [plan, plan_destroy]
    args:
      - get
      - &overlay "--kustomize={overlay:source}"
      - &context {optional: ["--context={context:input}"]}
      - &namespace {optional: ["--namespace={namespace:input}"]}
      - --ignore-not-found
      - --output=json
    # The deployer reads only the objects' names. It gets the rest as secrets, which it can compare.
    capture: &names
      format: json_lines
      keep:
        - "*.kind"
        - "*.metadata.name"
        - "*.metadata.namespace"
        - "*.items.*.kind"
        - "*.items.*.metadata.name"
        - "*.items.*.metadata.namespace"
  render:
    tool: kubectl
    steps: [plan]
    args: [create, *overlay, *context, *namespace, --dry-run=client, --output=json]
    capture: *names
  dry-run:
    tool: kubectl
    steps: [plan]
    args: [apply, *overlay, *context, *namespace, --dry-run=server, --output=json]
    capture: *names
  apply:
    tool: kubectl
    steps: [apply]
    args: [apply, *overlay, *context, *namespace]
  delete:
    tool: kubectl
    steps: [destroy]
    args: [delete, *overlay, *context, *namespace, --ignore-not-found]
