// Makes each call of a file with the official TypeScript client: client.mjs LAKE CALLS.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const [lake, file] = process.argv.slice(2);
const calls = JSON.parse(readFileSync(file, "utf8"));
const transport = new StdioClientTransport({ command: "purport", args: ["-C", lake, "mcp"] });
transport.setProtocolVersion = (version) => console.log("revision", version);
const client = new Client({ name: "check", version: "1" });
await client.connect(transport);
const { tools } = await client.listTools();
assert.deepEqual(new Set(tools.map((tool) => tool.name)), new Set(calls.map((call) => call.tool)));
for (const call of calls) {
  const result = await client.callTool({ name: call.tool, arguments: call.arguments });
  assert.equal(result.isError, call.fails ?? false);
  assert.ok(result.content[0].text.includes(call.holds), result.content[0].text);
}
await client.close();
