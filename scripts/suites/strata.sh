# shellcheck shell=bash disable=SC2154 # dev_cache comes from setup.sh

# Three releases of strata, which the tests run to see what it builds.
prepare_strata() {
    conda_install strata python=3.13 || return
    export COFFERDAM_TEST_STRATA=$dev_cache/strata/releases
    local release folder
    for release in 0.1.1 1.11.2 2.0.0rc1; do
        folder=$COFFERDAM_TEST_STRATA/$release
        [[ -x $folder/bin/strata ]] && continue
        echo "installing strata $release in $folder" >&2
        "$dev_cache/strata/bin/python" -m venv "$folder" &&
            "$folder/bin/pip" install --quiet --disable-pip-version-check "xyz-strata==$release" >&2 || return
    done
}
