# All that this deployer may do. An operator reads and approves it; the host enforces it.
format: 1
name: my-deployer
description: Brings a Makefile's target up to date.
steps: [plan, apply, destroy]

settings:
  type: object
  additionalProperties: false
  properties:
    target: {type: string, default: deploy}
    destroy_target: {type: string, default: destroy}

tools:
  make: [make, gmake]

commands:
  question:
    tool: make
    steps: [plan]
    args: [--question, "{target:input}"]
    exports: true
  make:
    tool: make
    steps: [apply, destroy]
    args: [{optional: ["--always-make{afresh:flag}"]}, "{target:input}"]
    exports: true
