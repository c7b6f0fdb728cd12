#!/usr/bin/env bash
# `trace` on what real producers write: a project that dbt-athena compiles, and events from openlineage-python.
set -euo pipefail

# shellcheck source=.ci/python.sh
. .ci/python.sh
use_python_tools trace dbt-core==1.11.16 dbt-athena==1.11.1 openlineage-python==1.56.0
# shellcheck source=.ci/workflow/common.sh
. .ci/workflow/common.sh
export DO_NOT_TRACK=1 DBT_SEND_ANONYMOUS_USAGE_STATS=false AWS_EC2_METADATA_DISABLED=true
export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing AWS_ENDPOINT_URL=http://127.0.0.1:5077

# These flags spare dbt any connection.
compile() { exits 0 dbt compile --project-dir "$1" --profiles-dir "$1" --no-populate-cache --no-introspect; }

echo "-- dbt"
exits 0 purport demo demo
cp -r "$project/.ci/trace/dbt" dbt
compile dbt
exits 0 purport -C demo trace ../dbt/target
exits 0 purport -C demo impact sales.customers.email
said "hash of sales.customers.email"
said newsletter
sleep 1
sed -i 's/to_hex(sha256(to_utf8(email)))/lower(email)/' dbt/models/consenting.sql
compile dbt
exits 0 purport -C demo trace ../dbt/target
exits 1 purport -C demo audit --rule mask-removed
said "sales.returns.reason"

echo "-- OpenLineage"
exits 0 python "$project/.ci/trace/events.py" events.jsonl
exits 0 purport -C demo trace ../events.jsonl
exits 0 purport -C demo fields web.experiments --sensitivity personal
said web.experiments.variant

lake=$project/../shared/tools/messy-lake
if [ ! -e "$lake" ]; then
  echo "skipped: there is no shared lake beside this repository"
  exit 0
fi
echo "-- a model that stops hashing, in a lake of many"
exits 0 python "$lake" 0 night
exits 0 purport init estate
exits 0 purport -C estate import ../night/111111111111/us-east-1/raw_{shop,crm}.json \
  ../night/222222222222/us-east-1/{staging,marts,reporting}.json
exits 0 purport -C estate adopt
exits 0 purport -C estate set raw_shop.customers.email sensitivity=personal
for flag in --calm --unhashed; do
  exits 0 purport -C estate audit
  exits 0 python "$lake" --dbt analytics "$flag"
  compile analytics
  exits 0 purport -C estate trace ../analytics/target
done
exits 1 purport -C estate audit
said "mask-removed  marts.dim_customers.customer_key"
said "1 error,"
exits 0 purport -C estate impact raw_shop.orders.customer_id
said board_dashboard
