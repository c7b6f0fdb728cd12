# shellcheck shell=bash
# moto as Glue, and the steps of a CI host whose repository is host.git.
# shellcheck source=.ci/workflow/common.sh
. .ci/workflow/common.sh

export AWS_ACCESS_KEY_ID=testing AWS_SECRET_ACCESS_KEY=testing AWS_EC2_METADATA_DISABLED=true
export AWS_DEFAULT_REGION=eu-west-1 NO_PROXY=127.0.0.1 no_proxy=127.0.0.1
moto_server --host 127.0.0.1 --port 0 >"$scratch/log.moto" 2>&1 &
moto=$!
listener=
trap 'kill "$moto" $listener || true; rm -rf "$scratch"' EXIT
for _ in $(seq 120); do
  if STAND_IN=$(grep -om1 'http://127\.0\.0\.1:[0-9]*' "$scratch/log.moto"); then break; fi
  sleep 0.5
done
exits 0 cat "$scratch/log.moto"
[ -n "$STAND_IN" ] || fail "the stand-in did not start"
REAL_AWS=$(command -v aws)
export STAND_IN REAL_AWS AWS_ENDPOINT_URL=$STAND_IN AWS_ENDPOINT_URL_STS=$STAND_IN
install "$project"/.ci/workflow/bin/* "$scratch/bin"

# table create|update DATABASE TABLE NAME:TYPE...
table() {
  exits 0 aws glue "$1-table" --cli-input-json "$(jq -an --arg database "$2" --arg name "$3" '{
    DatabaseName: $database,
    TableInput: {Name: $name, Description: "A table", Parameters: {classification: "parquet"},
      StorageDescriptor: {Columns: [$ARGS.positional[] | split(":") | {Name: .[0], Type: .[1]}]}}
  }' --args "${@:4}")"
}

# checkout REPOSITORY BRANCH: as CI makes one, with one commit, no other branch and a detached head.
checkout() {
  cd "$(mktemp -d -p "$scratch")"
  git init --quiet
  git remote add origin "file://$scratch/$1"
  git fetch --quiet --depth 1 origin "+refs/heads/$2:refs/remotes/origin/$2"
  git checkout --quiet --detach "origin/$2"
}

# scheduled STATUS [VARIABLE=VALUE...]
scheduled() {
  # Times are kept to the second, and no two real runs come as close as these.
  sleep 1
  checkout host.git main
  exits "$1" env "${@:2}" bash lake/ci/purport.sh scheduled
}

# review STATUS REPOSITORY BRANCH [VARIABLE=VALUE...]: with no AWS keys, and without calling AWS.
review() {
  checkout "$2" "$3"
  rm -f "$scratch/aws-calls"
  exits "$1" env -u AWS_ACCESS_KEY_ID -u AWS_SECRET_ACCESS_KEY "${@:4}" bash lake/ci/purport.sh review main
  [ ! -e "$scratch/aws-calls" ] || fail "the review called AWS"
}

host() { git -C "$scratch/host.git" "$@"; }

# The host's merge button.
merge() {
  cd "$scratch/team"
  git fetch --quiet
  git merge --quiet --no-ff --no-edit "origin/$1"
  git push --quiet origin main ":$1"
}
