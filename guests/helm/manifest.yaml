format: 1
name: helm
description: Installs a Helm release for each helm module. Works with Helm 3 and 4.
steps: [setup, check, plan, show_plan, apply, output, plan_destroy, destroy, exec, propose]
cacheable: [setup, check]
runs_ahead: true
settings:
  type: object
  additionalProperties: false
  properties:
    values_files: {type: array, items: {type: string}, default: []}
    kubeconfig: {type: string}
    kube_context: {type: string}
    timeout: {type: string, default: 5m}

# A folder for each module: its values, and in a build its chart.
writes: ["*/*/**", ".charts/**"]
# A chart that is only ever rendered, to tell one cluster from another.
fixed:
  Chart.yaml: |
    apiVersion: v2
    name: cluster
    version: 1.0.0
  cluster.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: cofferdam-cluster
    data:
      id: {{ (lookup "v1" "Namespace" "" "kube-system").metadata.uid | quote }}
ignore: [.charts]
access: {presets: [kubernetes, path], network: true, project: mirrored, sources_are_data: true}
target:
  current-context: [/settings/kube_context, /platform/deployment/kube_context]
destroys_nothing: [list, ls, status, get, history, show, template, lint, search, version, env]
tools:
  helm: [helm]

commands:
  # Charts. The list of repositories is in memory, since a URL may hold a password.
  refresh: &fetch
    tool: helm
    steps: [setup, plan, output]
    dir: stage
    args: [repo, update]
    env:
      HELM_REPOSITORY_CONFIG: "{repositories:data}"
    capture: {format: text}
    quiet: true
  describe:
    <<: *fetch
    args:
      - show
      - chart
      - &in_repository {optional: ["{alias:name}/{repository_chart:input}"]}
      - &in_registry {optional: ["{registry:input}/{registry_chart:input}"]}
      - &after_slash {optional: ["{registry_with_slash:input}{chart_after_slash:input}"]}
      - &version {optional: ["--version={version:input}"]}
      - &plain_http {optional: ["--plain-http{loopback:flag}"]}
    capture: {format: yaml, keep: ["*.version"], hold: []}
  pull:
    <<: *fetch
    args: [pull, *in_repository, *in_registry, *after_slash, *version, *plain_http, "--destination={folder:file}"]
  locked-dependencies:
    <<: *fetch
    args: [dependency, build, "{chart:file}", --skip-refresh, *plain_http]
  dependencies:
    <<: *fetch
    args: [dependency, update, "{chart:file}", --skip-refresh, *plain_http]

  lint:
    tool: helm
    steps: [check]
    dir: stage
    args:
      - lint
      - "{chart:file}"
      - &namespace "--namespace={namespace:name}"
      # Quoted, or Helm would split the path at its commas.
      - &values_files {repeat: ['--values="{values_file:source}"']}
      - --values=-
    stdin: values
    quiet: true

  # The cluster.
  list: &cluster
    tool: helm
    steps: [plan, plan_destroy, output]
    dir: stage
    args:
      - list
      - --output=json
      - --max=1000000
      - --deployed
      - --failed
      - --pending
      - --superseded
      - --uninstalling
      - optional: ["--all-namespaces{everywhere:flag}"]
      - optional: [*namespace]
      - optional: ["--filter=^{release:name}$"]
      - optional: ["--selector=cofferdam/workspace={workspace:name},cofferdam/deployment={deployment:name},cofferdam/stage={stage:name}"]
      - optional: ["--selector=cofferdam/stage{labelled:flag}"]
      - &kubeconfig {optional: ["--kubeconfig={kubeconfig:data}"]}
      - &kubeconfig_file {optional: ["--kubeconfig={kubeconfig_file:source}"]}
      - &kubeconfig_elsewhere {optional: ["--kubeconfig={kubeconfig_elsewhere:input}"]}
    env:
      HELM_KUBECONTEXT: "{context:input}"
      # Given an empty kubeconfig, Helm would try the cluster that it runs in, and then localhost.
      KUBERNETES_SERVICE_HOST: "{chosen:flag}"
      KUBERNETES_MASTER: (the kubeconfig names no cluster)
      # Helm is short-lived, and by default spends a fifth of its time collecting garbage.
      GOGC: "400"
      GOMEMLIMIT: 512MiB
    holes:
      kubeconfig: {format: text}
    capture: {format: json, keep: ["*"]}
    quiet: true
  identify:
    <<: *cluster
    args: [template, cluster, "{host:stage}/.cluster", --dry-run=server, *kubeconfig, *kubeconfig_file, *kubeconfig_elsewhere]
    capture: {format: yaml, keep: ["*.data.id"], hold: []}
  status:
    <<: *cluster
    args: [status, "{release:name}", *namespace, --output=json, *kubeconfig, *kubeconfig_file, *kubeconfig_elsewhere]
    # Of an object, the deployer reads only what names it. The rest it can only compare.
    capture: &release
      format: json
      yaml_in: [manifest]
      keep:
        - apply_method
        - info.last_deployed
        - chart.metadata.name
        - chart.metadata.version
        - manifest.*.apiVersion
        - manifest.*.kind
        - manifest.*.metadata.name
        - manifest.*.metadata.namespace
        - hooks.*.kind
        - hooks.*.name
        - hooks.*.events
      hold: [config.*, chart.templates.*.data, chart.values, manifest.*.*, manifest.*.metadata.*, hooks.*.manifest]
  dry-run:
    <<: *cluster
    steps: [plan, output]
    args:
      - upgrade
      - --install
      - --dry-run=server
      - "{release:name}"
      - "{chart:file}"
      - *namespace
      - --reset-values
      - *values_files
      - --values=-
      - --output=json
      - *kubeconfig
      - *kubeconfig_file
      - *kubeconfig_elsewhere
    stdin: values
    capture: *release
  render:
    tool: helm
    steps: [plan]
    dir: stage
    args: [template, "{release:name}", "{chart:file}", *namespace, --include-crds, *values_files, --values=-]
    stdin: values
    capture:
      format: yaml
      keep: ["*.apiVersion", "*.kind", "*.metadata.name", "*.metadata.namespace"]
      hold: ["*.*", "*.metadata.*"]
    quiet: true
  upgrade:
    <<: *cluster
    steps: [apply]
    args:
      - upgrade
      - --install
      - "{release:name}"
      - "{chart:file}"
      - *namespace
      - --create-namespace
      - --reset-values
      - *values_files
      - --values=-
      - --labels=cofferdam/workspace={workspace:name},cofferdam/deployment={deployment:name},cofferdam/stage={stage:name}
      - --wait
      - &timeout "--timeout={timeout:input}"
      - optional: ["--atomic{atomic:flag}"]
      - optional: ["--rollback-on-failure{rollback:flag}"]
      - optional: ["--force-conflicts{server_side:flag}"]
      # Captured, so that a chart's notes, which often hold its passwords, are not printed.
      - --output=json
      - *kubeconfig
      - *kubeconfig_file
      - *kubeconfig_elsewhere
    stdin: values
    capture: *release
    quiet: false
  uninstall:
    <<: *cluster
    steps: [apply, destroy]
    args: [uninstall, "{release:name}", *namespace, --ignore-not-found, --wait, *timeout, *kubeconfig, *kubeconfig_file, *kubeconfig_elsewhere]
    capture: null
    quiet: false
  exec:
    <<: *cluster
    steps: [exec]
    args: [*kubeconfig, *kubeconfig_file, *kubeconfig_elsewhere, {repeat: ["{argument:argument}"]}]
    capture: {format: text}
    quiet: false
