#!/usr/bin/env bash
# Ultralytics' real predictor and tracker, on the CPU.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/ultralytics"
[ -e "$target/installed" ] && exit
uv venv --quiet --clear --seed --python python3 "$target"
"$target/bin/pip" install --quiet --no-compile torch==2.13.0
# Only torchvision's version is looked up here, and its dependencies would bring another PyTorch.
uv pip install --quiet --python "$target" --no-deps 'ultralytics==8.4.*' torchvision
uv pip install --quiet --python "$target" av lap msgspec pyzmq matplotlib opencv-python-headless pillow psutil pyyaml requests scipy
touch "$target/installed"
