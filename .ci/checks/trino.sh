#!/usr/bin/env bash
# Our verdicts on views against those of a real Trino, which stands in for Athena. It also runs the exported checks.
# Another SEED gives other views and changes.
set -euo pipefail

home="${XDG_CACHE_HOME:-$HOME/.cache}/purport-ci/trino-434"
if [ ! -x "$home/bin/trino-server" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "error: this check installs Trino from conda-forge, and needs micromamba on the PATH" >&2
    exit 1
  fi
  micromamba create --yes --quiet --prefix "$home" --channel conda-forge trino-server=434
fi
PYTHONDONTWRITEBYTECODE=1 python3 .ci/trino/main.py "$home" "${SEED:-1}"
