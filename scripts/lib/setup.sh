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
