#!/usr/bin/env bash
# Builds dist/warpsim-*.whl, which holds the libraries that it needs. Run it in a virtual environment, to which it adds
# auditwheel. Arguments go to 'pip wheel'; DIST_DIR names another folder.
set -euo pipefail
cd "$(dirname "$0")/.."
plain=$(mktemp -d)
trap 'rm -rf "$plain"' EXIT

tools/install_dependencies.sh
python3 -m pip install --quiet --disable-pip-version-check auditwheel patchelf
python3 -m pip wheel --disable-pip-version-check --no-deps --wheel-dir "$plain" "$@" .
python3 -m auditwheel repair --strip --wheel-dir "${DIST_DIR:-dist}" "$plain"/*.whl
