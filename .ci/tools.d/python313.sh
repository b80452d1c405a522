#!/usr/bin/env bash
# The newest Python, which gets newer libraries, with this tree installed as a user would have it.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/python313"
cd "$(dirname "$0")/../.."
[ -x "$target/bin/python" ] ||
  micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge 'python=3.13'
uv pip install --quiet --python "$target/bin/python" --reinstall-package trackwatch '.[dev]'
uv pip install --quiet --python "$target/bin/python" --no-deps -r tests/peers.txt
