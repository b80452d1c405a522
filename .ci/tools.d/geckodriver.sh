#!/usr/bin/env bash
# Drives Debian's Firefox.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/geckodriver"
[ -x "$target/bin/geckodriver" ] && exit
micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge geckodriver
