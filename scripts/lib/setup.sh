# shellcheck shell=bash
# Finds or installs what the scripts need. Installs go to the user's cache folder, where a fresh
# clone finds them again.

dev_cache=${XDG_CACHE_HOME:-$HOME/.cache}/cofferdam-dev
wasm_target=wasm32-unknown-unknown

have() { command -v "$1" >/dev/null; }

# conda_install NAME PACKAGE...: installs the packages in $dev_cache/NAME, unless they are there.
conda_install() {
    local prefix=$dev_cache/$1
    shift
    [[ -f $prefix/.packages && $(<"$prefix/.packages") == "$*" ]] && return
    have micromamba || return 1
    echo "installing $* in $prefix" >&2
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "$@" >&2 || return 1
    echo "$*" >"$prefix/.packages"
}

# The same, and puts them on PATH.
conda_use() { conda_install "$@" && export PATH=$dev_cache/$1/bin:$PATH; }

# Puts a Rust toolchain with the Wasm target on PATH.
use_rust() {
    if have rustc && [[ -d $(rustc --print target-libdir --target $wasm_target 2>/dev/null) ]]; then
        return
    elif conda_use rust rust=1.96.0 rust-std-$wasm_target=1.96.0; then
        return
    elif have rustup; then
        rustup target add $wasm_target
    else
        echo "error: Rust 1.95 or later is needed, with the $wasm_target target" >&2
        echo "hint: install it from https://rustup.rs and run this again" >&2
        return 1
    fi
}

# debian_install PACKAGE...: only root can, and only CI is asked to: a user's system is their own.
debian_install() {
    dpkg --status "$@" >/dev/null 2>&1 && return
    [[ $EUID == 0 && -n ${CI:-} ]] && have apt-get || return 1
    # A package may start its server as it is installed. The tests start their own.
    local policy=/usr/sbin/policy-rc.d
    [[ -e $policy ]] || { printf '#!/bin/sh\nexit 101\n' >$policy && chmod +x $policy && on_exit "rm -f $policy"; }
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@"; } >&2
}

# on_exit COMMAND: runs it when the script ends, before those that were added earlier.
exit_commands=:
on_exit() {
    exit_commands="$1 || true; $exit_commands"
    trap 'eval "$exit_commands"' EXIT
}

# serve LOG COMMAND...: starts a server, and stops it when the script ends.
serve() {
    local log=$1
    shift
    "$@" >"$log" 2>&1 </dev/null &
    on_exit "{ kill $! && wait $!; } 2>/dev/null"
}

# await COMMAND...: retries it for up to a minute.
await() {
    local deadline=$((SECONDS + 60))
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < deadline)) || return 1
        sleep 0.1
    done
}

free_port() {
    python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}
