#!/usr/bin/env bash
# The last release, which must keep working with this one's messages and stored data.
set -euo pipefail
commit=e29c599
target="${TRACKWATCH_TOOLS:-$HOME/.cache/trackwatch-tools}/release"
[ -e "$target/$commit" ] && exit
source=$(mktemp -d)
git -C "$(dirname "$0")/../.." archive "$commit" | tar -x -C "$source"
uv venv --quiet --clear --python python3 "$target"
uv pip install --quiet --compile-bytecode --python "$target" "$source"
rm -r "$source"
touch "$target/$commit"
