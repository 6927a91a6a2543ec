# shellcheck shell=bash disable=SC2154 # dev_cache comes from setup.sh

# For the example deployer in Python. Only its two programs go on PATH, and not their Python.
prepare_python_component() {
    local prefix=$dev_cache/python-component
    conda_install python-component python=3.13 pip sqlite=3.53.4 || return
    "$prefix/bin/pip" install --quiet --root-user-action=ignore componentize-py==0.25.1 >&2 || return
    mkdir -p "$prefix/programs"
    ln -sf "$prefix"/bin/{componentize-py,sqlite3} "$prefix/programs"
    export PATH=$prefix/programs:$PATH
}
