#!/usr/bin/env bash
# The library with which Grafana transforms a panel's data, at the version in compose.yaml.
set -euo pipefail
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/grafana-data"
[ -e "$target/bin/node" ] && exit
mkdir -p "$target/bin"
npm install --silent --no-audit --no-fund --ignore-scripts --prefix "$target" \
  @grafana/data@12.3.1 react@18 react-dom@18 jsdom@24
ln -s "$(command -v node)" "$target/bin/node"
