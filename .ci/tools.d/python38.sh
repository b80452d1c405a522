#!/usr/bin/env bash
# The oldest Python that the client supports.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/python38"
[ -x "$target/bin/python" ] && exit
micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge 'python=3.8' pip
