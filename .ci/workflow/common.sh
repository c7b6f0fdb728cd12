# shellcheck shell=bash
# A scratch folder to work in, with $PURPORT on the PATH and nothing of the caller's git, CI or AWS settings.
set -euo pipefail

export project=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir "$scratch/bin"
ln -s "$(realpath "$PURPORT")" "$scratch/bin/purport"

# shellcheck disable=SC2046 # names of variables hold no spaces
unset $(compgen -e | grep -E '^(AWS_|GIT_|GH_|GITHUB_|GITLAB_|PURPORT_)')
export PATH="$scratch/bin:$PATH" HOME="$scratch" PRE_COMMIT_HOME="$scratch/pre-commit" GIT_CONFIG_NOSYSTEM=1
git config --global user.name Test
git config --global user.email test@example.com
git config --global init.defaultBranch main
git config --global advice.detachedHead false
cd "$scratch"

fail() {
  cat "$scratch/log" >&2
  echo "FAILED: $*" >&2
  exit 1
}

# exits STATUS COMMAND...: its output is kept for `said`.
exits() {
  local status=0
  "${@:2}" >"$scratch/log" 2>&1 || status=$?
  [ "$status" = "$1" ] || fail "${*:2} exited with $status, not $1"
}

holds() { grep -qF -- "$2" "$1" || fail "$1 lacks: $2"; }
said() { holds "$scratch/log" "$1"; }
same() { [ "$1" = "$2" ] || fail "expected '$2', got '$1'"; }

commit() {
  git add --all
  git commit --quiet --message "$1"
}
