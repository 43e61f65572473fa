# Sourced by demo and test, in the top folder. PYTHON and CC choose the interpreter and the compiler.
PYTHON=${PYTHON:-python3}
CC=${CC:-cc}

need() {
    what=$1
    shift
    "$@" >/dev/null 2>&1 || { echo "missing: $what" >&2; exit 1; }
}

recent_rust() {
    printf '%s\n' "$rust" "$(cargo --version | cut -d' ' -f2)" | sort -C -t. -k1,1n -k2,2n
}

# Names what is missing, or installs this checkout into the virtual environment $1 and activates it.
prepare() {
    rust=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    need "Rust $rust or later (cargo is not on PATH)" cargo --version
    need "Rust $rust or later (found $(cargo --version))" recent_rust
    # shellcheck disable=SC2086 # CC may hold options.
    need "a C compiler ($CC is not on PATH; set CC to another)" $CC --version
    need "Python 3.10 or later ($PYTHON is missing or older; set PYTHON to another)" \
        "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 10))'
    need "the headers of $PYTHON (Debian's package is python3-dev)" \
        test -e "$("$PYTHON" -c 'import sysconfig; print(sysconfig.get_path("include"))')/Python.h"
    need "the venv module of $PYTHON (Debian's package is python3-venv)" "$PYTHON" -c 'import ensurepip, venv'

    # An environment serves one interpreter, at one place.
    identity=$("$PYTHON" -c 'import os, sys; print(os.getcwd(), sys.base_prefix, sys.version)')
    if [ "$(cat "$1/identity" 2>/dev/null)" != "$identity" ]; then
        "$PYTHON" -m venv --clear "$1"
        echo "$identity" > "$1/identity"
    fi
    PATH=$PWD/$1/bin:$PATH
    export PIP_DISABLE_PIP_VERSION_CHECK=1
    echo "Building typereg into $1 ..."
    rm -rf "$1/wheels"
    python -m pip wheel --quiet --wheel-dir "$1/wheels" .
    python -m pip install --quiet --force-reinstall "$1"/wheels/*.whl
}
