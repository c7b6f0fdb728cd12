#!/usr/bin/env bash
# The template's CI files: valid for their hosts, and working against a stand-in for Glue.
set -euo pipefail

# shellcheck source=.ci/workflow/tools.sh
. .ci/workflow/tools.sh

tools=${XDG_CACHE_HOME:-$HOME/.cache}/purport-ci/actionlint
command -v actionlint >/dev/null || [ -x "$tools/bin/actionlint" ] ||
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge actionlint
PATH=$PATH:$tools/bin actionlint .github/workflows/*.yml model-template/.github/workflows/purport.yml

shellcheck --external-sources model-template/ci/purport.sh .ci/checks/{workflow,wheel,proofs,trace,trino,changes,mcp}.sh .ci/{workflow,proofs}/*.sh .ci/workflow/bin/*
bash .ci/workflow/files.sh
bash .ci/workflow/loop.sh
bash .ci/workflow/company.sh
bash .ci/workflow/estate.sh
