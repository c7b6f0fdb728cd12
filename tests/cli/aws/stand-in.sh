#!/usr/bin/env bash
# Stands in for the AWS CLI. A catalog is the folder $HOME/aws/PROFILE/REGION, with a file of tables for each database.
profile=default
if [ "$1" = --profile ]; then profile=$2 && shift 2; fi
[ "$1" != configure ] || exit 1
cd "$HOME/aws/$profile/$2" 2>/dev/null || { echo 'Unable to locate credentials' >&2 && exit 253; }
shift 4
echo "$*" >>calls
case $2 in
  get-caller-identity) echo "{\"Account\": \"$(cat ../account)\"}" ;;
  get-databases) echo "{\"DatabaseList\": [$(for file in *.json; do echo "{\"Name\": \"${file%.json}\"}"; done | paste -sd,)]}" ;;
  get-tables)
    name=${4#*\":\"} && name=${name%%\"*}
    # DATABASE.error is the answer to every call, and DATABASE.once to the next one.
    if [ -e "$name.error" ]; then cat "$name.error" >&2 && exit 254; fi
    if [ -e "$name.once" ]; then cat "$name.once" >&2 && rm "$name.once" && exit 254; fi
    cat "$name.json"
    ;;
  get-crawlers) cat crawlers 2>/dev/null || { echo AccessDeniedException >&2 && exit 254; } ;;
  start-query-execution) echo "{\"QueryExecutionId\": \"$$\"}" ;;
  get-query-execution) echo '{"QueryExecution": {"Status": {"State": "RUNNING"}}}' ;;
  *) cat "$2" 2>/dev/null || echo '{}' ;;
esac
