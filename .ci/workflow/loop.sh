#!/usr/bin/env bash
# A team's whole loop through the template's script: the real AWS CLI, moto as Glue, a bare repository as the host.
# shellcheck source=.ci/workflow/stand-in.sh
. .ci/workflow/stand-in.sh

echo "-- set up"
odd="-file://it's \"ödd\" \$HOME/.."
for database in sales empty linked "$odd"; do
  exits 0 aws glue create-database --database-input "$(jq -an --arg name "$database" '{Name: $name}')"
done
table create sales orders id:bigint customer_id:bigint
table create sales customers id:bigint
table create sales refunds id:bigint
table create linked orders sku:string
table create "$odd" events at:timestamp
git init --quiet --bare host.git
host config receive.advertisePushOptions true
printf '#!/bin/sh\nenv | grep ^GIT_PUSH_OPTION_ >>"%s"\n' "$scratch/push-options" >host.git/hooks/post-receive
chmod +x host.git/hooks/post-receive
git init --quiet team
cd team
git remote add origin "$scratch/host.git"
exits 0 purport init lake
commit "Set up"
git push --quiet origin main
exits 0 env PURPORT_INSTALL='echo installed' bash lake/ci/purport.sh install
said installed
exits 2 env PURPORT_INSTALL=false bash lake/ci/purport.sh install

echo "-- export, import, adopt"
scheduled 0 PURPORT_MAX_ITEMS=2 GITLAB_CI=true
said "5 tables in 3 databases"
holds "$scratch/aws-calls" --starting-token
holds "$scratch/push-options" merge_request.create
holds "$scratch/push-options" merge_request.target=main
same "$(purport -C lake fields --format json | jq -r '[.fields[].subject] | sort | join(" ")')" \
  "\`${odd,,}\`.events.at linked.orders.sku sales.customers.id sales.orders.customer_id sales.orders.id sales.refunds.id"
review 0 host.git purport/drift
merge purport/drift
git clone --quiet --bare "$scratch/host.git" "$scratch/fork.git"

echo "-- a failed export imports nothing"
before=$(host rev-parse catalog)
for trouble in denied second-page silent blind; do
  scheduled 2 TROUBLE=$trouble PURPORT_MAX_ITEMS=2
  said "nothing was imported"
  same "$(git rev-parse catalog) $(host rev-parse catalog)" "$before $before"
done

echo "-- the catalog changes: the audit fails, and the harmless part is proposed"
table update sales orders id:bigint customer_id:string note:string
github=(GITHUB_ACTIONS=true GITHUB_STEP_SUMMARY="$scratch/summary.md")
scheduled 1 "${github[@]}"
said "::error file=lake/model/sales/orders.yaml,line="
same "$(sed -n '/^::stop-commands::/,/^::[0-9a-f]*::$/p' "$scratch/log" | grep -c '^::error')" 0
holds "$scratch/summary.md" field-type-drift
holds purport-reports/audit.xml '<failure'
holds "$scratch/pull-request.md" sales.orders.note
same "$(host diff main purport/drift | grep '^[+-] ' | xargs)" "+ note: + hive_type: string"
proposal=$(host rev-parse purport/drift)
scheduled 1 "${github[@]}"
same "$(host rev-parse purport/drift)" "$proposal"
review 0 host.git purport/drift
holds purport-reports/review.md "Resolves 1 finding"
merge purport/drift

echo "-- a person accepts the retype from a fork, whose main and snapshots are out of date"
exits 0 purport -C lake sync
exits 0 purport -C lake propose sales.orders.customer_id --breaking --branch string-ids
git push --quiet "$scratch/fork.git" string-ids
upstream=PURPORT_UPSTREAM=file://$scratch/host.git
review 1 fork.git string-ids "$upstream" PURPORT_FAIL_ON=breaking
holds purport-reports/review.json breaking-change
review 0 fork.git string-ids "$upstream"
holds purport-reports/review.md "1 change, 1 breaking.** Resolves 1 finding"
git push --quiet "$scratch/host.git" HEAD:refs/heads/string-ids
merge string-ids

echo "-- the audit passes"
scheduled 0 PURPORT_FAIL_ON=breaking
said "Nothing to propose"
same "$(host branch --format '%(refname:short)' | xargs)" "catalog main"

echo "-- evidence: a failed query stops no other, the cap holds, and partitions are compared"
exits 0 aws glue create-table --database-name sales --table-input '{"Name": "visits", "Description": "A table",
  "PartitionKeys": [{"Name": "region", "Type": "string"}], "StorageDescriptor": {"Columns": [{"Name": "n", "Type": "int"}]}}'
# partition create|update REGION TYPE [ARGUMENT...]
partition() {
  exits 0 aws glue "$1-partition" --database-name sales --table-name visits "${@:4}" --partition-input \
    "$(jq -n --arg region "$2" --arg type "$3" '{Values: [$region], StorageDescriptor: {Columns: [{Name: "n", Type: $type}]}}')"
}
partition create eu int
partition create us bigint
scheduled 0
merge purport/drift
exits 0 purport -C lake set 'sales.*.id' required=yes
exits 0 purport -C lake set sales.visits.region allowed_values=eu,us
commit Claim
git push --quiet origin main
rm "$scratch/aws-calls"
scheduled 1 PURPORT_ATHENA_WORKGROUP=primary PURPORT_MAX_QUERIES=0 PURPORT_PARTITIONS=$'sales.v*\nlinked'
said "more checks are due than PURPORT_MAX_QUERIES (0)"
said "1 of 2 partitions listed"
said "which Athena cannot read as int: region=us"
same "$(grep -c 'start-query\|get-partitions' "$scratch/aws-calls")" 1
partition update us int --partition-value-list us
scheduled 0 PURPORT_ATHENA_WORKGROUP=primary PURPORT_PARTITIONS=sales
said "this check failed, and proves nothing: 'sales.refunds.id'"
same "$(grep -c start-query "$scratch/aws-calls")" 3
cd "$scratch/team"
exits 0 purport -C lake sync
same "$(purport -C lake proofs --format json | jq -r '.proofs[] | .subject, .evidence.kind' | xargs)" \
  "sales.customers.id query sales.orders.id query sales.refunds.id null sales.visits.region partitions"

echo "-- a database that is really emptied is a loss, and a skipped one is not asked for"
exits 0 aws glue delete-table --database-name linked --name orders
rm "$scratch/aws-calls"
scheduled 1 PURPORT_SKIP_DATABASES=$'other\nempty'
said "dataset-removed  linked.orders"
same "$(grep -c get-tables "$scratch/aws-calls")" 3
