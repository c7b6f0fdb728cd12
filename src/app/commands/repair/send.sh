#!/bin/sh
# Sends the requests in this folder with your own AWS CLI, in order, and stops at the first that fails.
# With --crawlers, it first stops the crawlers that would undo them. Statements run in the Athena workgroup
# $PURPORT_ATHENA_WORKGROUP, or else in `primary`.
# shellcheck disable=SC2317,SC2329 # the calls follow at the end
set -eu
cd "$(dirname "$0")"
export AWS_PAGER='' AWS_CLI_FILE_ENCODING=UTF-8 PYTHONUTF8=1

case "$*" in
  '' | --crawlers) option=$* ;;
  *) echo "usage: $0 [--crawlers]" >&2 && exit 2 ;;
esac

failed() {
  echo "error: $file $1" >&2
  echo "Nothing after it was sent. Export again, and run purport repair again." >&2
  exit 1
}

# Each of these takes a file, and ends with the flags that lead to the table's source.
update_table() {
  file=$1 && shift
  aws glue update-table --cli-input-json "file://$file" "$@" >/dev/null ||
    failed "was refused; a ConcurrentModificationException means that the table changed after the export"
  echo "sent $file"
}

update_crawler() {
  file=$1 account=$2 && shift 2
  if [ "$option" != --crawlers ]; then
    echo "not sent without --crawlers: $file" && return
  fi
  require_account "$@"
  aws glue update-crawler --cli-input-json "file://$file" "$@" >/dev/null || failed "was refused"
  echo "sent $file"
}

run_statement() {
  file=$1 account=$2 context=$3 && shift 3
  require_account "$@"
  id=$(aws athena start-query-execution --query-string "file://$file" --query-execution-context "$context" \
    --work-group "${PURPORT_ATHENA_WORKGROUP:-primary}" --query QueryExecutionId --output text "$@") || failed "did not start"
  while :; do
    state=$(aws athena get-query-execution --query-execution-id "$id" --query QueryExecution.Status.State \
      --output text "$@") || failed "may still be running, as the query $id"
    case $state in
      SUCCEEDED) echo "ran $file" && return ;;
      QUEUED | RUNNING) sleep 1 ;;
      *) failed "ended as $state; see the query $id in Athena" ;;
    esac
  done
}

# A crawler's request and a statement name no account, and another one may have the same names.
require_account() {
  [ -z "$account" ] || [ "$(aws sts get-caller-identity --query Account --output text "$@")" = "$account" ] ||
    failed "is for the account $account, and you are not signed in to that"
}

