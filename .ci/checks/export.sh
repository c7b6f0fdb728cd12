#!/usr/bin/env bash
# Each export, of the demo and of an awkward model, in the tool that it is meant for.
set -euo pipefail
source .ci/python.sh

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
export DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$scratch/log" 2>&1 || { cat "$scratch/log"; echo "failed: $*"; return 1; }
}

quietly "$PURPORT" demo "$scratch/repositories/demo"
quietly "$PURPORT" init "$scratch/repositories/awkward"
mkdir -p "$scratch/repositories/awkward/model"
cp .ci/export/awkward/*.yaml "$scratch/repositories/awkward/model/"
for model in demo awkward; do
  for format in odcs json-schema sql markdown; do
    quietly "$PURPORT" -C "$scratch/repositories/$model" export --format "$format" --output "$scratch/$model/$format"
  done
  quietly "$PURPORT" -C "$scratch/repositories/$model" export --format dbt --output "$scratch/$model/dbt/models"
done

# The three sets of tools pin their dependencies differently, so each has an environment.
use_python_tools export sqlglot==30.41.0 duckdb==1.5.6 jsonschema==4.26.0 markdown-it-py==4.4.0 PyYAML==6.0.3 \
  mypy==2.5.0 types-jsonschema==4.26.0.20261006 types-PyYAML==6.0.12.20261223
mypy --strict --cache-dir "$scratch/mypy" .ci/export/*.py .ci/{proofs,workflow}/*.py
mypy --strict --cache-dir "$scratch/mypy" .ci/trino/*.py
python .ci/export/verify.py plant "$scratch"

(
  use_python_tools export-odcs datacontract-cli==1.2.8
  for contract in "$scratch"/*/odcs/*/*.odcs.yaml; do
    quietly datacontract lint --no-inline-references "$contract"
  done
)

(
  own_sources="$PWD/.ci/export/own_sources.yml"
  use_python_tools export-dbt --only-binary=:all: dbt-core==1.11.16 dbt-duckdb==1.11.1 duckdb==1.5.6
  for model in demo awkward; do
    cd "$scratch/$model/dbt"
    echo "{name: lake, profile: lake}" >dbt_project.yml
    echo "lake: {target: ci, outputs: {ci: {type: duckdb, path: '$scratch/lake.duckdb'}}}" >profiles.yml
    quietly dbt --warn-error parse
  done

  # Beside a project's own sources. The second manifest holds the first export, which must not count as theirs.
  mkdir -p "$scratch/except/models"
  cp "$scratch"/awkward/dbt/{dbt_project,profiles}.yml "$scratch/except"
  cp "$own_sources" "$scratch/except/models"
  cd "$scratch/except"
  export_the_rest() {
    quietly "$PURPORT" -C "$scratch/repositories/awkward" export --format dbt --output "$PWD/models/lake" \
      --except "$PWD/target/manifest.json"
  }
  quietly dbt --warn-error parse
  export_the_rest
  quietly dbt --warn-error parse
  grep -q "source('theirs', 'deep')" target/manifest.json
  export_the_rest
  grep -q "0 files written, 4 unchanged, 0 removed" "$scratch/log" || { cat "$scratch/log"; exit 1; }

  # The planted violations fail these tests, which is status 1; verify.py compares the counts.
  cd "$scratch/awkward/dbt"
  dbt test >"$scratch/log" 2>&1 || [ $? = 1 ] || { cat "$scratch/log"; exit 1; }
)

python .ci/export/verify.py check "$scratch"

# Into a model without claims, dbt's manifest brings back each claim, and nothing else.
for model in demo awkward; do
  cp -R "$scratch/repositories/$model" "$scratch/$model/bare"
  python .ci/export/round_trip.py strip "$scratch/$model/bare"
  echo 'catalog_names: [lake]' >>"$scratch/$model/bare/purport.yaml"
  quietly "$PURPORT" -C "$scratch/$model/bare" annotate "$scratch/$model/dbt/target/manifest.json"
  python .ci/export/round_trip.py compare "$scratch/repositories/$model" "$scratch/$model/bare"
done
echo "every export passed"
