#!/usr/bin/env bash
# The MCP server, driven by the official clients for Python and TypeScript.
set -euo pipefail

# shellcheck source=.ci/python.sh
. .ci/python.sh
use_python_tools mcp mcp==2.4.1
client=${XDG_CACHE_HOME:-$HOME/.cache}/purport-ci/mcp-node
package=@modelcontextprotocol/sdk@1.32.3
if [ "$(cat "$client/installed" 2>/dev/null)" != "$package" ]; then
  mkdir -p "$client"
  npm install --prefix "$client" --ignore-scripts --no-audit --no-fund --loglevel error "$package"
  echo "$package" >"$client/installed"
fi
# Node finds packages only from the folder of the script.
cp .ci/mcp/client.mjs "$client"
# shellcheck source=.ci/workflow/common.sh
. .ci/workflow/common.sh

exits 0 purport demo demo
exits 0 python "$project/.ci/mcp/client.py" demo "$project/.ci/mcp/calls.json"
in_python=$(grep revision log)
exits 0 node "$client/client.mjs" demo "$project/.ci/mcp/calls.json"
in_typescript=$(grep revision log)
echo "Python: $in_python; TypeScript: $in_typescript"
[ "$in_python" != "$in_typescript" ] || fail "both clients spoke one revision"
same "$(git -C demo status --porcelain)" ""
