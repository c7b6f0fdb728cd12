#!/usr/bin/env bash
# Plants violations, and sees each state appear for its reason.
# shellcheck source=.ci/workflow/common.sh
. .ci/workflow/common.sh
export DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false

duck() { exits 0 python "$project/.ci/proofs/duck.py" "$scratch/lake.duckdb" "$@"; }

# catalog TYPE: the type of people.id.
catalog() {
  jq -n --arg key "$1" 'def table($name; $columns): {DatabaseName: "shop", Name: $name,
      StorageDescriptor: {Columns: [$columns | to_entries[] | {Name: .key, Type: .value}]}};
    {TableList: [table("people"; {id: $key}), table("empty"; {id: "bigint"}),
      table("orders"; {id: "bigint", buyer: "bigint", state: "string", dt: "string", lines: "array<struct<sku:string>>"})]}' \
    >"$scratch/catalog.json"
  exits 0 purport import "$scratch/catalog.json" "${@:2}"
}

# check EXPORT-ARGUMENT...: runs the checks and records their results. Records of one second would tie.
check() {
  sleep 1
  rm -rf "$scratch/checks" "$scratch/results"
  exits 0 purport export --format checks --output "$scratch/checks" "$@"
  duck checks "$scratch/checks" "$scratch/results"
  exits 0 purport prove "$scratch/results"
}

# is SUBJECT CLAIM STATE WHY [ARGUMENT...]
is() {
  exits 0 purport proofs --format json "${@:5}"
  local found
  found=$(jq -r --arg subject "$1" --arg claim "$2" \
    '.proofs[] | select(.subject == $subject and .claim == $claim) | "\(.state): \(.why)"' "$scratch/log")
  [[ $found == "$3: "*"$4"* ]] || fail "$2 of $1 is '$found', not $3 with '$4'"
}

exits 0 purport init lake
cd lake
catalog bigint --at 2026-01-01
exits 0 purport adopt
for claim in "orders primary_key=id" "orders.id required=yes" "orders.state allowed_values=open,paid" \
  "orders.buyer references=shop.people.id" "orders.lines[].sku required=yes" "people primary_key=id" "empty.id required=yes"; do
  exits 0 purport set "shop.${claim% *}" "${claim#* }"
done
commit Claim
duck sql "CREATE SCHEMA shop; CREATE TABLE shop.empty (id BIGINT); CREATE TABLE shop.people AS FROM range(1, 4) AS r(id);
  CREATE TABLE shop.orders AS FROM (VALUES (1, 1, 'open', 'old', [{sku: 'a'}]), (1, 9, 'lost', 'old', [{sku: NULL}]),
    (2, NULL, NULL, 'new', [{sku: 'b'}, {sku: 'c'}]), (3, 3, 'paid', 'new', [])) AS v(id, buyer, state, dt, lines)"

echo "-- a clean slice proves only itself"
check --where "dt = 'new' -- this month's"
is shop.orders primary_key partial "no violation in 2 rows where dt = ?"
is shop.orders.buyer references partial "no violation in 2 rows"
is shop.people primary_key unchecked "no evidence"

echo "-- whole runs find what was planted"
check --due
is shop.orders primary_key refuted "1 violation in 4 rows: a key that occurs twice"
is shop.orders.id required proved "no violation in 4 rows"
is shop.orders.state allowed_values refuted "1 violation in 4 rows"
is shop.orders.buyer references refuted "1 violation in 4 rows"
is 'shop.orders.lines[].sku' required refuted "1 violation in 4 rows"
is shop.people primary_key proved "no violation in 3 rows"
is shop.empty.id required unchecked "no rows"
exits 1 purport audit
said "claim-refuted  shop.orders.state"

echo "-- dbt's tests lift none of those refutations, and make their own"
duck sql "DELETE FROM shop.orders WHERE state = 'lost'; INSERT INTO shop.people VALUES (NULL)"
check shop.orders --where "dt = 'old'"
is shop.orders.state allowed_values refuted "1 violation in 4 rows"
exits 0 purport export --format dbt --output "$scratch/dbt/models/lake"
printf 'name: lake\nprofile: lake\n' >"$scratch/dbt/dbt_project.yml"
echo "lake: {target: ci, outputs: {ci: {type: duckdb, path: '$scratch/lake.duckdb'}}}" >"$scratch/dbt/profiles.yml"
build() { (cd "$scratch/dbt" && dbt build "$@"); }
exits 0 build --empty
exits 0 purport prove "$scratch/dbt/target"
said "dbt ran with --empty"
is shop.orders.state allowed_values refuted "a query found"
exits 1 build
exits 0 purport prove "$scratch/dbt/target"
said "the catalog lake; if that is Glue"
echo 'catalog_names: [lake]' >>purport.yaml
exits 0 purport prove "$scratch/dbt/target"
is shop.orders.state allowed_values refuted "a query found"
is shop.people primary_key refuted "a dbt test found 1 violation: a null in the key"

echo "-- a query lifts them once the data is mended"
sleep 1
check shop.orders
is shop.orders.state allowed_values proved "a query found no violation"
sleep 1
exits 1 build
exits 0 purport prove "$scratch/dbt/target"
is shop.orders primary_key proved "a dbt test found no violation"
is shop.orders.state allowed_values proved "a dbt test found no violation"
is shop.orders.buyer references proved "a dbt test found no violation"
is shop.people primary_key refuted "a dbt test found 1 violation: a null in the key"

echo "-- proofs go stale"
sleep 1
catalog int
is shop.orders.buyer references stale "the type of shop.people.id changed"
is shop.orders.id required proved ""
is shop.orders.id required stale max_evidence_age --now 2999-01-01
exits 0 purport set shop.orders.state allowed_values=open
is shop.orders.state allowed_values unchecked "as it is now written"
echo "every state appeared"
