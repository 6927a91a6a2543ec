format: 1
name: script
description: Runs the deployment's lifecycle scripts, and a provisioner's own script.
steps: [setup, check, plan, apply, output, plan_destroy, destroy]
settings: {type: object, additionalProperties: false}
writes: ["**/strata.auto.json"]
ignore: [__pycache__]
access: {presets: [path], network: true, project: in_place}
tools:
  bash: [bash]
  python: [python3, python]
  pwsh: [pwsh]

commands:
  bash: &lifecycle
    tool: bash
    steps: [setup, check, plan, apply, plan_destroy, destroy]
    dir: root
    args: ["{script:source}", &arguments {repeat: ["{argument:input}"]}]
    env: &env
      WORK_PATH: "{host:root}"
      BUILD_PATH: "{host:stage}"
      STAGE_NAME: "{stage:input}"
      OUTPUT_PATH: "{host:captured}"
      STRATA_PHASE: "{phase:name}"
      STRATA_WORKSPACE_PATH: "{host:root}"
      STRATA_CONFIG_PATH: "{host:root}"
      STRATA_BUILD_PATH: "{host:stage}"
      STRATA_OBJECT_PATH: "{host:stage}"
      STRATA_STAGE_NAME: "{stage:input}"
      STRATA_VALUES: "{values:data}"
      PYTHONUNBUFFERED: "1"
    holes:
      argument: {dashes: true}
      values: {via: inline}
    exports: true
    timeout: 300
  python: &python
    <<: *lifecycle
    tool: python
  pwsh: &pwsh
    <<: *lifecycle
    tool: pwsh
    args: [-NoProfile, -NonInteractive, -File, "{script:source}", *arguments]

  bash-output:
    <<: *lifecycle
    steps: [output]
    capture: &outputs
      from: file
      format: json
      keep: ["*.sensitive", {path: "*", unless: "*.sensitive"}]
  python-output: {<<: *python, steps: [output], capture: *outputs}
  pwsh-output: {<<: *pwsh, steps: [output], capture: *outputs}

  bash-in-source: {<<: *lifecycle, steps: [apply], dir: source}
  python-in-source: {<<: *python, steps: [apply], dir: source}
  pwsh-in-source: {<<: *pwsh, steps: [apply], dir: source}
