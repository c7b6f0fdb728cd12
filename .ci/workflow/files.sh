#!/usr/bin/env bash
# The files that `init` writes, as their own tools read them, at the top of a repository and in a subfolder.
# shellcheck source=.ci/workflow/common.sh
. .ci/workflow/common.sh

for folder in . "data/our lake"; do
  echo "-- the CI files and the hook, in $folder"
  cd "$(mktemp -d -p "$scratch")"
  git init --quiet
  exits 0 purport init "$folder"
  exits 0 check-jsonschema --builtin-schema vendor.github-workflows "$folder/.github/workflows/purport.yml"
  exits 0 check-jsonschema --builtin-schema vendor.gitlab-ci "$folder/.gitlab-ci.yml"
  if [ "$folder" != . ]; then mv "$folder/.pre-commit-config.yaml" .; fi
  exits 0 pre-commit validate-config .pre-commit-config.yaml
  exits 0 pre-commit install
  exits 0 commit "Set up"
  mkdir "$folder/model"
  printf 'type: sales.orders\nsensitivity: secret\n' >"$folder/model/orders.yaml"
  exits 1 commit "Add a type"
  said sensitivity-unknown
done

echo "-- the hook that this project offers"
exits 0 pre-commit validate-manifest "$project/.pre-commit-hooks.yaml"
git init --quiet "$scratch/hooks"
cp "$project/.pre-commit-hooks.yaml" "$scratch/hooks"
(cd "$scratch/hooks" && commit Hooks)
cat >.pre-commit-config.yaml <<END
repos:
  - repo: $scratch/hooks
    rev: $(git -C "$scratch/hooks" rev-parse HEAD)
    hooks: [{id: purport-check, args: [-C, $folder]}]
END
exits 1 commit "Add a type"
said sensitivity-unknown
sed -i s/secret/personal/ "$folder/model/orders.yaml"
exits 0 commit "Add a type"
