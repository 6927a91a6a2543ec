format: 1
name: wheel
description: Builds a wheel and a hashed lock from a git checkout, into the provisioner's source.
steps: [setup, plan, apply, output]
settings:
  type: object
  additionalProperties: false
  required: [repo, python_version]
  properties:
    origin: {type: string, description: The repository by a name that is the same on every machine}
    repo: {type: string}
    ref: {type: string, default: HEAD}
    python: {type: string}
    python_version: {type: string}
    lock_requirement: {type: string}
    lock_from: {type: string}
    subfolder: {type: string, default: .}
    stamp_commit: {type: boolean, default: false}
    webui:
      type: object
      additionalProperties: false
      required: [path]
      properties:
        path: {type: string}
        out: {type: string}
        package_manager: {enum: [auto, bun, npm]}
        build_command: {type: string}
        install_command: {type: string}
    fetch: {type: boolean, default: false}
    verify_lock: {type: boolean, default: false}
    verify_only: {type: boolean, default: false}

# The checkout and the source are for the operator to grant.
ignore: [work]
access: {presets: [path], network: true}
tools:
  git: [git]
  uv: [uv]
  sh: [sh]

fixed:
  check-out.sh: |
    # Usage: sh check-out.sh GIT FOLDER REF [fetch]
    # Starts `work` afresh, with a clone at REF and the link `project` to FOLDER's place in it.
    # Prints the commit, or exits with 90 if there is none.
    set -eu
    git=$1 folder=$2 ref=$3

    rm -rf work
    repository=$("$git" -C "$folder" rev-parse --absolute-git-dir)
    "$git" clone --quiet --shared --no-checkout -- "$repository" work/clone
    if [ -n "${4-}" ]; then
      origin=$("$git" -C "$folder" remote get-url origin)
      "$git" -C work/clone remote set-url origin "$origin"
      "$git" -C work/clone fetch --quiet --force --tags -- origin "$ref"
      commit=$("$git" -C work/clone rev-parse --verify 'FETCH_HEAD^{commit}')
    else
      commit=$("$git" -C "$folder" rev-parse --quiet --verify "$ref^{commit}") || exit 90
    fi
    "$git" -C work/clone checkout --quiet --detach "$commit"
    [ ! -e work/clone/.gitmodules ] || "$git" -C work/clone submodule --quiet update --init --recursive
    ln -s "clone/$("$git" -C "$folder" rev-parse --show-prefix)" work/project
    echo "$commit"

  build-webui.sh: |
    # Builds the front end in UI_PATH with bun or npm. The other UI_ variables are the keys of `webui`.
    # Exits with 91 if there is no package manager, 92 without UI_PATH, and 93 without UI_OUT afterwards.
    set -euf
    cd work/project
    manager=${UI_PACKAGE_MANAGER:-auto}
    if [ "$manager" = auto ]; then
      if command -v bun >/dev/null; then manager=bun; else manager=npm; fi
    fi
    command -v "$manager" >/dev/null || exit 91
    [ -d "./$UI_PATH" ] || exit 92
    if [ "$manager" = bun ]; then frozen='install --frozen-lockfile'; else frozen=ci; fi
    (cd "./$UI_PATH" && "$manager" ${UI_INSTALL_COMMAND:-$frozen} && "$manager" run "${UI_BUILD_COMMAND:-build}") || exit 1
    [ -d "./${UI_OUT-}" ] || exit 93

commands:
  status:
    tool: git
    steps: [setup]
    args: [-C, "{repo:input}", --no-optional-locks, status, --porcelain, --untracked-files=normal, .]
    capture: &text {format: text}
  check-out:
    tool: sh
    steps: [setup]
    args: [check-out.sh, "{tool:git}", "{repo:input}", "{ref:input}", {optional: ["fetch{fetch:flag}"]}]
    capture: *text

  stamp:
    tool: sh
    steps: [apply]
    args: [-c, 'cd work/project && if [ -d src ]; then cd src; fi && echo "$1" >_build_commit.txt', stamp, "{commit:name}"]
  webui:
    tool: sh
    title: the `webui` build
    steps: [apply]
    args: [build-webui.sh]
    env:
      UI_PATH: "{path:input}"
      UI_OUT: "{out:input}"
      UI_PACKAGE_MANAGER: "{package_manager:input}"
      UI_BUILD_COMMAND: "{build_command:input}"
      UI_INSTALL_COMMAND: "{install_command:input}"
  wheel:
    tool: uv
    steps: [apply]
    args:
      - &project --directory=work/project
      - build
      - --wheel
      - "--out-dir={host:stage}/work/dist"
      - &python {optional: ["--python={python:input}"]}
  name-wheel:
    tool: sh
    steps: [apply]
    args: [-c, "cd work/dist && ls -- *.whl"]
    capture: *text
  lock:
    tool: uv
    steps: [apply]
    args:
      - *project
      - pip
      - compile
      - --quiet
      - --generate-hashes
      - --universal
      - --no-header
      - --no-annotate
      - "--python-version={python_version:input}"
      - "--no-emit-package={package:name}"
      - *python
      - "-"
      - {optional: ["{lock_from:input}"]}
    stdin: requirements
    holes: {requirements: {format: text}}
    capture: *text
  try-lock:
    tool: uv
    steps: [apply]
    args:
      - *project
      - pip
      - install
      - --require-hashes
      - "--target={host:stage}/work/trial"
      - *python
      - --requirements=-
    stdin: lock
    holes: {lock: {format: text}}

  # `BUILDINFO` goes first and comes back last, so half a build never passes for a whole one.
  publish:
    tool: sh
    steps: [apply]
    args:
      - -c
      - >-
        mkdir -p "$1" && rm -f "$1/BUILDINFO" "$1/${REPLACED##*/}" && cp work/dist/*.whl "$1" &&
        cat >work/lock && cp work/lock "$1/requirements.lock" && cp work/lock "$2/requirements.lock"
      - publish
      - &output "{host:root}/{output:input}/{subfolder:input}"
      - "{host:root}/{output:input}"
    env: {REPLACED: "{replaced:data}"}
    stdin: lock
    holes: {lock: {format: text}, replaced: {format: text, via: inline}}
  describe:
    tool: sh
    steps: [apply]
    args: [-c, 'cat >"$1/BUILDINFO"', describe, *output]
    stdin: info
