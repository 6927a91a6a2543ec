format: 1
name: compose
description: Deploys each namespace as a Swarm stack, or as a Compose project.
steps: [setup, check, plan, show_plan, apply, output, plan_destroy, destroy, exec, propose]
cacheable: [setup, check]
runs_ahead: true
settings:
  type: object
  additionalProperties: false
  properties:
    mode: {enum: [stack, compose], default: stack}
    docker_context: {type: string}

# A folder for each namespace: its compose file, its `.env` and its modules' `files`.
writes: ["*/**"]
access: {presets: [docker], network: true, project: in_place, env_files: true, does_without_git: true}
target:
  DOCKER_CONTEXT: [/settings/docker_context, /platform/deployment/docker_context]
destroys_nothing:
  [ps, logs, inspect, images, info, version, top, stats, port, node ls, node ps, node inspect, service ls, service ps,
   service logs, service inspect, stack ls, stack ps, stack services, compose ls, compose ps, compose logs,
   volume ls, volume inspect, network ls, network inspect]
tools:
  docker: [docker]

commands:
  context:
    tool: docker
    dir: stage
    steps: [validate_environment]
    args: [&context {optional: ["--context={context:input}"]}, context, inspect]
    capture: {format: text}
    quiet: true
  daemon:
    <<: &docker {tool: docker, dir: stage}
    steps: [setup, apply]
    args: [*context, info, '--format={"manager": {{.Swarm.ControlAvailable}}, "nodes": {{.Swarm.Nodes}}, "errors": {{json .ServerErrors}}}']
    capture: {format: json, keep: [manager, nodes, errors]}
  # Does nothing. It is refused if the entry is one that no environment can carry.
  carry:
    <<: *docker
    steps: [check]
    args: [--version]
    env: {_: "{entry:data}"}
    holes: {entry: {via: inline, format: text}}
    quiet: true

  stack-config:
    <<: *docker
    steps: [check]
    args: [*context, stack, config, --compose-file=-]
    stdin: document
    capture: {format: yaml, hold: []}
  stack-deploy:
    <<: *docker
    steps: [apply]
    args: [*context, stack, deploy, --with-registry-auth, --detach=true, --compose-file=-, "{stack:name}"]
    stdin: document
    # It would show the names of secrets, which end in a hash of their contents.
    capture: {format: text}
  service-restart:
    <<: *docker
    steps: [apply]
    args: [*context, service, update, --force, --with-registry-auth, --detach, "{id:name}"]
    quiet: true
  service-rm:
    <<: *docker
    steps: [apply, destroy]
    args: [*context, service, rm, &ids {repeat: ["{id:name}"]}]
    quiet: true
  stack-rm:
    <<: *docker
    steps: [apply, destroy]
    args: [*context, stack, rm, --detach=false, "{stack:name}"]
    capture: {format: text}

  compose-config:
    <<: &compose
      <<: *docker
      stdin: document
      # For `secrets: {NAME: {environment: KEY}}`.
      exports: true
      env: {COMPOSE_DISABLE_ENV_FILE: "1", COMPOSE_IGNORE_ORPHANS: "1"}
    steps: [check]
    args: [*context, compose, "--project-name={stack:name}", --file=-, config, --quiet]
  compose-build:
    <<: *compose
    steps: [apply]
    args: [*context, compose, "--project-name={stack:name}", --file=-, build]
  compose-up:
    <<: *compose
    steps: [apply]
    args:
      - *context
      - compose
      - --project-name={stack:name}
      - --file=-
      - up
      - --detach
      - optional: ["--force-recreate{again:flag}", --no-deps]
      - repeat: ["{service:name}"]
  compose-down:
    <<: *docker
    steps: [apply, destroy]
    args: [*context, compose, "--project-name={stack:name}", down]
  container-stop:
    <<: *docker
    steps: [apply, destroy]
    args: [*context, container, stop, *ids]
    quiet: true
  container-rm:
    <<: *docker
    steps: [apply, destroy]
    args: [*context, container, rm, *ids]
    quiet: true

  service-ls:
    <<: &reading
      <<: *docker
      steps: [plan, apply, output, plan_destroy, destroy]
      capture: {format: json_lines, keep: ["*"]}
      quiet: true
    args: [*context, service, ls, &id "--format={{json .ID}}", &labels {repeat: ["--filter=label={label:name}={value:name}"]}]
  service-inspect:
    <<: *reading
    args: [*context, service, inspect, *ids]
    capture:
      format: json
      keep: ["*.Spec.Name", "*.Spec.Labels.*", "*.Spec.Mode", "*.UpdateStatus.*", "*.Spec.TaskTemplate.RestartPolicy"]
      hold: ["*.Spec.*", "*.Spec.TaskTemplate.*"]
  task-ls:
    <<: *reading
    args: [*context, service, ps, *id, *ids]
  task-inspect:
    <<: *reading
    args: [*context, inspect, --type=task, *ids]
    capture:
      format: json
      keep: ["*.ID", "*.ServiceID", "*.Slot", "*.NodeID", "*.CreatedAt", "*.DesiredState", "*.Status.State", "*.Status.Err"]
      hold: []
  container-ls:
    <<: *reading
    args: [*context, container, ls, --all, *id, *labels]
  container-inspect:
    <<: *reading
    args: [*context, container, inspect, *ids]
    capture:
      format: json
      keep: ["*.RestartCount", "*.Config.Labels.*", "*.State.Status", "*.State.ExitCode", "*.State.Error", "*.State.Health.Status"]
      hold: ["*.HostConfig"]
  network-ls:
    <<: *reading
    args: [*context, network, ls, *id, *labels]
  volume-inspect:
    <<: *reading
    args: [*context, volume, inspect, "--format={{json .Driver}}", "{volume:name}"]
  image-id:
    <<: *reading
    args: [*context, image, inspect, "--format={{json .Id}}", "{image:name}"]

  exec:
    <<: *docker
    steps: [exec]
    args: [*context, {repeat: ["{argument:argument}"]}]
    capture: {format: text}
