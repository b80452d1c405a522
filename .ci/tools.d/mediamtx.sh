#!/usr/bin/env bash
# A real RTSP server and recorder.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/mediamtx"
[ -x "$target/bin/mediamtx" ] && exit
micromamba create --quiet --yes --prefix "$target" --override-channels --channel conda-forge 'mediamtx=1.17'
