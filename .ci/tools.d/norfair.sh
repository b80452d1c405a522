#!/usr/bin/env bash
# A tracker's environment that trackwatch itself would break: it pins NumPy 1, and the other OpenCV.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/norfair"
[ -e "$target/installed" ] && exit
uv venv --quiet --clear --python python3 "$target"
uv pip install --quiet --python "$target" 'norfair[video]==2.3.0'
touch "$target/installed"
