#!/usr/bin/env bash
# Plans and repairs, with real Terraform and the real AWS CLI against a stand-in for Glue.
set -euo pipefail

# shellcheck source=.ci/workflow/tools.sh
. .ci/workflow/tools.sh
tools=${XDG_CACHE_HOME:-$HOME/.cache}/purport-ci/terraform
[ -x "$tools/bin/terraform" ] ||
  micromamba create --quiet --yes --prefix "$tools" --channel conda-forge terraform=1.11 terraform-provider-aws=6.46
# shellcheck source=.ci/workflow/stand-in.sh
. .ci/workflow/stand-in.sh
unset TF_CLI_CONFIG_FILE
export CHECKPOINT_DISABLE=1 TF_IN_AUTOMATION=1 TF_VAR_stand_in=$STAND_IN

terraform() { "$tools/bin/terraform" -chdir="$scratch/infra" "$@"; }
# Times are kept to the second.
import() { sleep 1 && exits 0 purport -C lake import --aws; }
findings() {
  { purport -C lake audit --format json "$@" || [ $? = 1 ]; } | jq '[.findings[] | {rule, severity, subject, message, breaks}]'
}
valid() { exits 0 python "$project/.ci/changes/validate.py" "$@"; }

echo "-- the findings of a plan are those of an audit after applying it"
mkdir infra
cp "$project/.ci/changes/main.tf" infra
exits 0 terraform init -plugin-dir "$tools/plugins"
exits 0 terraform apply -auto-approve
exits 0 purport init lake
import
exits 0 purport -C lake adopt
exits 0 purport -C lake set shop.orders.customer_id references=shop.customers.id
(cd lake && commit Adopt)
exits 0 terraform plan -var next=true -out plan
terraform show -json plan >plan.json
findings --plan ../plan.json >predicted.json
exits 1 purport -C lake audit --plan ../plan.json --verbose
if grep -q made-up log; then fail "a secret was printed"; fi
exits 0 terraform apply plan
import
findings --new-since catalog~1 >found.json
exits 0 diff predicted.json found.json
for rule in field-type-drift field-removed field-added dataset-removed read-settings-drift view-broken reference-type-mismatch; do
  holds found.json "$rule"
done

echo "-- drift, repair, send, import"
exits 0 aws glue create-crawler --name nightly --role r --database-name shop --targets '{"S3Targets": [{"Path": "s3://lake"}]}' \
  --schema-change-policy UpdateBehavior=UPDATE_IN_DATABASE,DeleteBehavior=LOG
rm lake/model/shop/old.yaml
exits 0 purport -C lake set shop.orders.day "definition=$(printf 'Tag «%s»\nof the order. ' $(seq 30))"
exits 0 purport -C lake repair shop.orders shop.customers --aws --comments --output ../fix
said "Afterwards the audit will have 0 errors, 0 warnings"
valid fix/*.json
same "$(jq -s 'map(.VersionId // empty) | length' fix/*.json)" 2
exits 0 shellcheck fix/send.sh
exits 0 env LC_ALL=C sh fix/send.sh
said "not sent without --crawlers"
import
said "1 crawler"
exits 0 purport -C lake audit --fail-on warning
exits 0 aws glue get-table --database-name shop --name orders
said made-up
said "Tag "

echo "-- a view is replaced through Athena, and a refusal stops the script"
exits 0 terraform apply -auto-approve -var other_query=true -target aws_glue_catalog_table.emails
exits 0 purport -C lake repair bi --aws --output ../fix
exits 0 sh fix/send.sh
said "ran 001-bi.emails.sql"
echo "update_table missing.json" >>fix/send.sh
exits 1 sh fix/send.sh
said "Nothing after it was sent"

echo "-- the demo's tour"
exits 0 purport demo demo
read -ra step < <(grep -o 'purport repair .* -o fix' log)
cd demo
exits 0 "${step[@]}"
valid fix/*.json
holds fix/001-sales.orders.json bigint
