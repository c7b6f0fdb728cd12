# Sourced by the checks that need Python tools.

# use_python_tools NAME PIP-ARGUMENT...: installs into a virtual environment of that name, and puts it on the PATH.
use_python_tools() {
  local environment="${XDG_CACHE_HOME:-$HOME/.cache}/purport-ci/$1"
  shift
  if [ "$(cat "$environment/installed" 2>/dev/null)" != "$*" ]; then
    python3 -m venv --clear "$environment"
    "$environment/bin/pip" install --quiet --disable-pip-version-check "$@"
    echo "$*" >"$environment/installed"
  fi
  export PATH="$environment/bin:$PATH"
}
