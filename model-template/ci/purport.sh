#!/usr/bin/env bash
# What the CI jobs run, on any host. README.md lists the variables.
#
#   bash ci/purport.sh install         install purport as $PURPORT_INSTALL says
#   bash ci/purport.sh scheduled       `purport ci scheduled`, which needs the AWS CLI
#   bash ci/purport.sh review [BASE]   `purport ci review [BASE]`
set -Eeuo pipefail
trap 'exit 2' ERR
export PATH="$PATH:$HOME/.local/bin:$HOME/.cargo/bin"
reports=$PWD/purport-reports
cd "$(dirname "${BASH_SOURCE[0]}")/.."

die() { printf 'error: %s\n hint: %s\n' "$1" "$2" >&2 && exit 2; }

# unpack PACKAGE: takes the binary out of a wheel or an archive, at a path or a URL that may end in #sha256=HASH.
unpack() {
  local source=${1%#sha256=*} binary
  folder=$(mktemp -d) && trap 'rm -rf "$folder"' EXIT
  case $source in
    *://*) curl --fail --silent --show-error --location --retry 3 --output "$folder/package" "$source" ;;
    *) cp "$source" "$folder/package" ;;
  esac || die "could not fetch $source" "correct PURPORT_INSTALL; a path starts at the folder of purport.yaml"
  [ "$source" = "$1" ] || [ "$(sha256sum <"$folder/package")" = "${1##*#sha256=}  -" ] ||
    die "$source does not have the SHA-256 that PURPORT_INSTALL gives" "find out why before you change the hash"
  case $source in
    *.tar.gz) tar -xzf "$folder/package" -C "$folder" ;;
    *) if type -P unzip >/dev/null; then unzip -q "$folder/package" -d "$folder"; else python3 -m zipfile -e "$folder/package" "$folder"; fi ;;
  esac
  binary=$(find "$folder" -type f -name purport)
  [ -n "$binary" ] || die "$source holds no purport for Linux" "choose the package for this runner"
  install -D "$binary" "$HOME/.local/bin/purport"
}

# build COMMAND: a binary that cargo compiled is kept in $PURPORT_CACHE for as long as the command stays the same.
build() {
  local cached=''
  if [ -n "${PURPORT_CACHE:-}" ] && [[ $1 == *"cargo install"* ]]; then
    cached=$PURPORT_CACHE/$(printf '%s %s' "$(uname -m)" "$1" | git hash-object --stdin)
    if [ -x "$cached" ] && "$cached" --version >/dev/null; then install -D "$cached" "$HOME/.local/bin/purport" && return; fi
  fi
  bash -euo pipefail -c "$1"
  if [ -n "$cached" ] && type -P purport >/dev/null; then install -D "$(type -P purport)" "$cached"; fi
}

if [ "${1:-}" = install ]; then
  [ -n "${PURPORT_INSTALL:-}" ] || die "PURPORT_INSTALL is not set" "set it to a wheel, an archive, or a command that installs purport"
  if [[ $PURPORT_INSTALL =~ ^[^[:space:]]+\.(whl|zip|tar\.gz)(#sha256=[0-9a-f]+)?$ ]]; then unpack "$PURPORT_INSTALL"; else build "$PURPORT_INSTALL"; fi
fi
type -P purport >/dev/null || die "purport is not on the PATH" "install it with PURPORT_INSTALL"
if [ "${1:-}" = install ]; then purport --version && exit; fi
# The profiles that `sources` names, if the team keeps them here.
if [ -f ci/aws-config ]; then export AWS_CONFIG_FILE=${AWS_CONFIG_FILE:-$PWD/ci/aws-config}; fi
exec purport ci --reports "$reports" "$@"
