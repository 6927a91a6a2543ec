format: 1
name: wheel
description: Builds a wheel and a hashed lock from a git checkout, into the provisioner's source.
steps: [setup, plan, apply, output]
settings:
  type: object
  additionalProperties: false
  required: [repo, python_version]
  properties:
    repo: {type: string}
    ref: {type: string, default: HEAD}
    python: {type: string}
    python_version: {type: string}
    lock_requirement: {type: string}
    fetch: {type: boolean, default: false}
    verify_lock: {type: boolean, default: false}
    verify_only: {type: boolean, default: false}

# The checkout and the source are for the operator to grant.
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
      - 'rm -f "$1/BUILDINFO" "$1/${REPLACED##*/}" && cp work/dist/*.whl "$1" && cat >"$1/requirements.lock"'
      - publish
      - &output "{host:root}/{output:input}"
    env: {REPLACED: "{replaced:data}"}
    stdin: lock
    holes: {lock: {format: text}, replaced: {format: text, via: inline}}
  describe:
    tool: sh
    steps: [apply]
    args: [-c, 'cat >"$1/BUILDINFO"', describe, *output]
    stdin: info
