#!/usr/bin/env bash
# Kills, races, unusual git setups and wrong answers. The scripts lie beside the repository if at all.
set -euo pipefail

if [ ! -d ../shared ]; then
  echo "skipped: there are no shared fault scripts beside this repository"
  exit 0
fi
if ! command -v strace >/dev/null || ! command -v jq >/dev/null || [ ! -x /usr/bin/time ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root apt-get install -y -qq strace jq time
fi
# shellcheck source=.ci/python.sh
. .ci/python.sh
use_python_tools faults openpyxl==3.1.5
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
cp -r --no-preserve=mode ../shared/faults ../shared/tools "$copy"
# This script takes `read_settings` out of a type, and would leave one of its entries behind as broken YAML.
sed -i 's/|  field.delim)/|  field.delim|  InputFormat)/' "$copy/faults/defaults/format-1-ignores-delimiter.sh"
for folder in . defaults one-answer views estate job plans sheets; do
  bash "$copy/tools/check-faults" "$PURPORT" "$copy/faults/$folder"
done
