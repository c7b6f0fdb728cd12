"""Makes each call of a file with the official Python client: client.py LAKE CALLS."""

import asyncio
import json
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client


async def main() -> None:
    calls = json.loads(Path(sys.argv[2]).read_text())
    server = StdioServerParameters(command="purport", args=["-C", sys.argv[1], "mcp"])
    async with Client(stdio_client(server)) as client:
        tools = (await client.list_tools()).tools
        assert {tool.name for tool in tools} == {call["tool"] for call in calls}
        assert all(tool.annotations and tool.annotations.read_only_hint for tool in tools)
        for call in calls:
            result = await client.call_tool(call["tool"], call["arguments"])
            assert result.is_error == call.get("fails", False) and call["holds"] in result.content[0].text, result
        print("revision", client.protocol_version)


asyncio.run(main())
