#!/usr/bin/env bash
# Datumaro, the library with which CVAT imports and exports. CVAT itself needs containers.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/datumaro"
[ -x "$target/bin/datum" ] && exit
uv venv --quiet --clear --python python3 "$target"
uv pip install --quiet --python "$target" datumaro==1.13.12
