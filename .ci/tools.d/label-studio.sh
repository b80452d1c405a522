#!/usr/bin/env bash
# Label Studio, in an environment of its own (800 MB), for the test of the labelling loop.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/label-studio"
[ -x "$target/bin/label-studio" ] && exit
uv venv --quiet --clear --python python3 "$target"
uv pip install --quiet --python "$target" label-studio==1.23.2
