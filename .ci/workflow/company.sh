#!/usr/bin/env bash
# Two owners who are each told once, a staging catalog, other catalogs, and a governed branch that is not the default.
# shellcheck source=.ci/workflow/stand-in.sh
. .ci/workflow/stand-in.sh

python3 "$project/.ci/workflow/webhook.py" "$scratch/port" "$scratch/messages" 2>/dev/null &
listener=$!
for database in sales crm stg_sales stg_crm dbt_tmp; do
  exits 0 aws glue create-database --database-input "{\"Name\": \"$database\"}"
done
for prefix in '' stg_; do
  table create "${prefix}sales" orders id:bigint buyer:bigint
  table create "${prefix}crm" people id:bigint
done
for number in 1 2 3 4 5 6; do table create dbt_tmp "t$number" id:int; done
git init --quiet --bare host.git
git init --quiet team
cd team
git remote add origin "$scratch/host.git"
exits 0 purport init lake
# shellcheck disable=SC2016 # this name must reach the command as it is
crm='crm $(touch pwned) <!here>'
cat >>lake/purport.yaml <<END
governed_branch: governed
defaults: [{match: [sales], owner: shop}, {match: [crm], owner: "$crm"}]
environments: {staging: {databases: {"stg_*": "*"}}}
END
commit "Set up"
git push --quiet origin main main:governed
git switch --quiet governed

export PURPORT_SKIP_DATABASES=$'stg_sales\nstg_crm' PURPORT_NOTIFY PURPORT_WEBHOOK
# shellcheck disable=SC2016 # the backticks are Markdown's
PURPORT_NOTIFY=$(sed -n '/^```notify/,/^```$/p' "$project/docs/ci.md" | grep -v '^```')
PURPORT_WEBHOOK=http://127.0.0.1:$(cat "$scratch/port")/
# told OWNER...: just these were told, in this order.
told() {
  touch "$scratch/messages"
  mv "$scratch/messages" "$scratch/told"
  same "$(jq -sc 'map(.owner)' "$scratch/told")" "$(jq -nc '$ARGS.positional' --args "$@")"
}

echo "-- the pull request is for the governed branch"
scheduled 0 GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY="$scratch/summary.md"
holds "$scratch/gh-calls" "pr create --head purport/drift --base governed"
told
cd "$scratch/team"
git fetch --quiet
git merge --quiet origin/purport/drift
git rm -rq lake/model/dbt_tmp
exits 0 purport -C lake set sales.orders.buyer references=crm.people.id
commit Claim
git push --quiet origin governed :purport/drift

echo "-- staging shows tomorrow's drift, and proposes nothing"
staging=(PURPORT_ENV=staging PURPORT_SKIP_DATABASES=$'sales\ncrm\ndbt_tmp' PURPORT_NOTIFY=)
git push --quiet origin governed:main
scheduled 0 "${staging[@]}"
table update stg_sales orders id:bigint buyer:string
scheduled 1 "${staging[@]}"
said "field-type-drift  sales.orders.buyer"
same "$(host branch --format '%(refname:short)' | xargs)" "catalog catalog-staging governed main"

echo "-- each owner is told once, and the job fails once"
host update-ref refs/heads/main "$(host rev-list --max-parents=0 governed)"
table update sales orders id:bigint buyer:string
scheduled 1 PURPORT_FAIL_ON_NEW_ONLY=true
told "$crm" shop
holds "$scratch/told" "New error: field-type-drift sales.orders.buyer (shop; it affects yours)"
holds "$scratch/told" "&lt;!here&gt;"
[ -z "$(find "$scratch" -name pwned)" ] || fail "an owner's name ran as code"
scheduled 0 PURPORT_FAIL_ON_NEW_ONLY=true
told
table update sales orders id:bigint buyer:bigint
exits 0 aws glue delete-database --name dbt_tmp
scheduled 0
said "warning  database-shrank  dbt_tmp"
told "" "$crm" shop
holds "$scratch/told" "Resolved: field-type-drift sales.orders.buyer"

echo "-- drift that arrives in a run that fails is told by the next"
echo 'broken: [' >>"$scratch/team/lake/model/crm/people.yaml"
git -C "$scratch/team" commit --quiet --all -m "Break the model"
git -C "$scratch/team" push --quiet origin governed
table update crm people id:string
scheduled 2
git -C "$scratch/team" revert --no-edit HEAD >/dev/null
git -C "$scratch/team" push --quiet origin governed
scheduled 1 PURPORT_FAIL_ON_NEW_ONLY=true
told "$crm" shop
table update crm people id:bigint

echo "-- a loss can be allowed, and other catalogs exported"
scheduled 2 PURPORT_ALLOW_REMOVALS='dbt_*' PURPORT_CATALOGS=444455556666 PURPORT_SHARED_DATABASES=true PURPORT_NOTIFY=false
said "Resolved: database-shrank"
said "PURPORT_NOTIFY failed"
holds "$scratch/aws-calls" '{"DatabaseName":"extra","CatalogId":"444455556666"}'
scheduled 2 PURPORT_CATALOGS=1:s3tablescatalog/b PURPORT_SHARED_DATABASES=true
said 'two catalogs have a database extra'
