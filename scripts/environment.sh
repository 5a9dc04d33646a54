# Sourced by the scripts beside it. `prepare EXTRAS` makes .venv hold graphsim with those extras, and activates it.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

prepare() {
    local extras=$1 venv=$root/.venv python
    if [ ! -x "$venv/bin/pip" ]; then
        for python in ${PYTHON:-python3 python3.13 python3.12 python3.11} ""; do
            [ -n "$python" ] || { echo "graphsim needs Python 3.11 or later. Install it, or set PYTHON." >&2; exit 1; }
            "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
        done
        "$python" -m venv "$venv"
    fi
    if ! cmp -s "$root/pyproject.toml" "$venv/installed-$extras"; then
        echo "Installing graphsim into $venv ..." >&2
        "$venv/bin/pip" install --quiet --disable-pip-version-check --editable "$root[$extras]" >&2
        cp "$root/pyproject.toml" "$venv/installed-$extras"
    fi
    # numba does not notice changes in the files that a compiled loop draws on, as after a `git pull`.
    if [ -n "$(find "$root/graphsim" -name '*.py' -newer "$venv/compiled" 2>&1)" ]; then
        find "$root/graphsim" -name '*.nb[ic]' -delete
        touch "$venv/compiled"
    fi
    export PATH=$venv/bin:$PATH
}
