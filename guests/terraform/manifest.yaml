format: 1
name: terraform
description: Plans and applies a Terraform or OpenTofu module.
steps: [setup, check, plan, show_plan, apply, output, plan_destroy, destroy, exec, propose]
cacheable: [setup, check]
runs_ahead: true
plan_checks: true
settings:
  type: object
  additionalProperties: false
  properties:
    var_files: &paths {type: array, items: {type: string}, default: []}
    backend_files: *paths
    include: *paths
    workspace: {type: string}
    document_variables: {type: boolean, default: true}

writes: ["**/*.auto.tfvars.json"]
fixed:
  # Makes the backend local in so many words, so that its path can be set.
  cofferdam_override.tf: |
    terraform {
      backend "local" {}
    }
  strata_variables.tf: |
    variable "strata" {
      type = any
    }
  strata_secrets.tf: |
    variable "strata_secrets" {
      type      = map(string)
      default   = {}
      sensitive = true
    }
  strata_locals.tf: |
    locals {
      strata = var.strata
      strata_assets = {
        for slot, asset in var.strata.assets : slot => {
          dir   = "${path.root}/${asset.path_from_step}"
          files = { for file in asset.files : file => "${path.root}/${asset.path_from_step}/${file}" }
        }
      }
    }
  # A build's file has a marker for each secret, and a pipeline gives `strata_secrets`.
  strata_locals_override.tf: |
    locals {
      strata = {
        for name, section in var.strata : name => jsondecode(join("", [
          for index, piece in split("\"__strata_secret__:", jsonencode(section)) : index == 0 ? piece : join("", [
            jsonencode(var.strata_secrets[jsondecode("\"${split("\"", piece)[0]}\"")]),
            trimprefix(piece, "${split("\"", piece)[0]}\""),
          ])
        ]))
      }
    }
state: ["*.tfstate", "*.tfstate.backup", terraform.tfstate.d]
stranded: {file: errored.tfstate, recover: [state, push]}
destroys_nothing:
  [init, get, validate, fmt, version, providers, graph, plan, show, output, console, state, import, refresh,
   taint, untaint, force-unlock, workspace list, workspace show]
ignore: [.terraform]
scratch: ["cofferdam-*.tfplan"]
returns: [.terraform.lock.hcl]
access: {presets: [terraform, path], network: true, project: mirrored}
tools:
  terraform: [terraform, tofu]

commands:
  init:
    tool: terraform
    steps: [setup]
    args:
      - init
      - -input=false
      - -no-color
      - optional: ["-upgrade{upgrade:flag}"]
      - optional: ["-reconfigure{reconfigure:flag}"]
      - repeat: ["-backend-config={backend_file:source}"]
      - optional: ["-backend-config={backend:data}"]
      - &var_files {repeat: ["-var-file={var_file:source}"]}
      - &variables {optional: ["-var-file={variables:data}"]}
    env: &env
      TF_IN_AUTOMATION: "1"
      TF_WORKSPACE: "{workspace:name}"
      CHECKPOINT_DISABLE: "1"
    holes:
      <<: &holes
        variables: {file: inputs.tfvars.json}
      backend: {file: backend.json}
    quiet: true

  validate:
    tool: terraform
    steps: [check]
    args: [validate, -no-color, *var_files, *variables]
    env: *env
    holes: *holes
    quiet: true

  plan: &plan
    tool: terraform
    steps: [plan]
    args:
      - plan
      - -input=false
      - -no-color
      - -detailed-exitcode
      - &lock_timeout {optional: ["-lock-timeout={lock_timeout:name}"]}
      - &arguments {repeat: ["{argument:argument}"]}
      - -out=cofferdam-apply.tfplan
      - *var_files
      - *variables
    env: *env
    holes: *holes
  # For a plan whose old values the deployer must hide before it is shown.
  plan-unseen: {<<: *plan, capture: &unseen {format: text}}
  show-apply: &show
    tool: terraform
    steps: [plan]
    args: [show, -json, *var_files, *variables, cofferdam-apply.tfplan]
    env: *env
    holes: *holes
    capture: &planned
      format: json
      is_plan: true
      keep:
        - terraform_version
        - resource_changes.*.address
        - resource_changes.*.previous_address
        - resource_changes.*.type
        - resource_changes.*.change.actions
        - output_changes.*.actions
      hold:
        - resource_changes.*.change.after
        - resource_changes.*.change.importing
        - output_changes.*.after
  apply: &apply
    <<: *plan
    steps: [apply]
    args: [apply, -input=false, -no-color, *lock_timeout, *var_files, *variables, cofferdam-apply.tfplan]
  apply-unseen: {<<: *apply, capture: *unseen}

  # A plan that only answers a question. Nothing can apply it.
  plan-trial:
    <<: *plan
    steps: [plan, output]
    args: [plan, -input=false, -no-color, -detailed-exitcode, -refresh=false, -lock=false, -out=cofferdam-trial.tfplan, *var_files, *variables]
    capture: *unseen
    quiet: true
  show-trial:
    <<: *show
    steps: [plan, output]
    args: [show, -json, *var_files, *variables, cofferdam-trial.tfplan]
    capture: {<<: *planned, is_plan: false}

  # The destroy plan has its own file, which `apply` cannot name.
  plan-destroy: &plan-destroy
    <<: *plan
    steps: [plan_destroy]
    args: [plan, -destroy, -input=false, -no-color, -detailed-exitcode, *lock_timeout, *arguments, -out=cofferdam-destroy.tfplan, *var_files, *variables]
  plan-destroy-unseen: {<<: *plan-destroy, capture: *unseen}
  show-destroy:
    <<: *show
    steps: [plan_destroy]
    args: [show, -json, *var_files, *variables, cofferdam-destroy.tfplan]
  destroy: &destroy
    <<: *plan
    steps: [destroy]
    args: [apply, -input=false, -no-color, *lock_timeout, *var_files, *variables, cofferdam-destroy.tfplan]
  destroy-unseen: {<<: *destroy, capture: *unseen}
  show-state:
    tool: terraform
    steps: [plan_destroy]
    args: [show, -json, *var_files, *variables]
    env: *env
    holes: *holes
    capture: {format: json, hold: [values.root_module.*]}

  # Which state it is. It has the outputs too, which then need no command of their own.
  pull-state:
    tool: terraform
    steps: [plan, apply, output, plan_destroy, exec]
    args: [state, pull, *var_files, *variables]
    env: *env
    holes: *holes
    capture:
      format: json
      keep:
        - lineage
        - serial
        - resources.*.mode
        - resources.*.module
        - resources.*.type
        - resources.*.name
        - resources.*.instances.*.index_key
        - outputs.*.sensitive
        - {path: outputs.*.value, unless: outputs.*.sensitive}
      hold: [outputs.*.value]
    quiet: true

  outputs:
    tool: terraform
    steps: [output]
    args: [output, -json, *var_files, *variables]
    env: *env
    holes: *holes
    capture:
      format: json
      keep: ["*.sensitive", {path: "*.value", unless: "*.sensitive"}]
      hold: ["*.value"]

  # The inputs come straight after the subcommand, since options may not follow an address.
  exec:
    tool: terraform
    steps: [exec]
    args:
      - "{subcommand:argument}"
      - repeat: ["-backend-config={backend_file:source}"]
      - optional: ["-backend-config={backend:data}"]
      - *lock_timeout
      - *var_files
      - *variables
      - *arguments
    env: {<<: *env, TF_INPUT: "0"}
    holes:
      <<: *holes
      backend: {file: backend.json}
    capture: {format: text}
