"""The binary against the official SDKs, in both eras of the protocol."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.types import Implementation

MODERN = "2026-07-28"
LEGACY = "2025-11-25"
# Each client with the revision that it must settle on. The first TypeScript SDK does not tell.
CLIENTS = {"python": MODERN, "python-legacy": LEGACY, "sdk": None, "client": LEGACY, "client-modern": MODERN}

READ = ("db_query_readonly", {"sql": "TABLE notes"}, False)
WRITE = ("db_query_write", {"sql": "DELETE FROM notes WHERE id = 1"}, False)
ENDLESS = "SELECT count(*) FROM (SELECT generate_series(1, 1e15::int8)) AS endless"


async def call_with_python(client, name, arguments, aborts_on_progress):
    async def on_progress(*_):
        call.cancel()

    call = asyncio.create_task(
        client.call_tool(name, arguments, progress_callback=on_progress if aborts_on_progress else None)
    )
    try:
        result = await call
    except asyncio.CancelledError:
        return {"aborted": True}
    except MCPError as error:
        return {"code": error.code}
    return {"is_error": result.is_error, "body": json.loads(result.content[0].text)}


async def play_with_python(flavour, command, calls):
    server = StdioServerParameters(command=command[0], args=command[1:])
    mode = "legacy" if flavour == "python-legacy" else "auto"
    async with Client(server, mode=mode, client_info=Implementation(name=flavour, version="1")) as client:
        return {
            "version": client.protocol_version,
            "instructions": client.instructions,
            "tools": [tool.name for tool in (await client.list_tools()).tools],
            "results": [await call_with_python(client, *call) for call in calls],
        }


def play(flavour, command, calls):
    if flavour.startswith("python"):
        seen = asyncio.run(asyncio.wait_for(play_with_python(flavour, command, calls), 120))
    else:
        driver = ["node", Path(__file__).with_name("drive.js"), flavour, json.dumps(calls)]
        seen = json.loads(subprocess.check_output(driver + command, timeout=120))
        assert seen["complaints"] == []
    assert seen["version"] == CLIENTS[flavour]
    assert len(set(seen["tools"])) == 20
    assert "schema_describe" in seen["instructions"]
    return seen["results"]


def audit_log(program):
    subprocess.run([*program, "audit", "verify"], check=True)
    return [json.loads(line) for line in subprocess.check_output([*program, "audit", "show", "--jsonl"]).splitlines()]


@pytest.mark.parametrize("flavour", CLIENTS)
def test_serve_reads_refuses_writes_and_cancels(flavour, program, database_url):
    calls = [
        WRITE,
        ("db_query_readonly", {"sql": "SELECT nope FROM notes"}, False),
        ("schema_describe", {}, False),
        ("no_such_tool", {}, False),
        ("db_query_readonly", {"sql": ENDLESS}, True),
        READ,
    ]
    results = play(flavour, [*program, "serve", "--read-only", database_url], calls)
    write, mistake, incomplete, unknown, endless, read = results

    assert (write["is_error"], write["body"]["error"]) == (True, "needs_approval")
    assert (mistake["body"]["sqlstate"], mistake["body"]["position"]) == ("42703", 8)
    assert incomplete["body"]["error"] == "invalid_arguments"
    assert unknown == {"code": -32602}
    assert endless == {"aborted": True}
    assert (read["is_error"], read["body"]["rows"]) == (False, [["1", "привет", None]])
    assert [column["type"] for column in read["body"]["columns"]] == ["int4", "text", "numeric"]

    log = audit_log(program)
    assert [line["tool"] for line in log if line["event"] == "decision"] == [call[0] for call in calls]
    assert {line["client_name"] for line in log} == {flavour}
    assert [line.get("outcome") for line in log if line["arguments"] == {"sql": ENDLESS}] == [None, "cancelled"]


@pytest.mark.parametrize("flavour", CLIENTS)
def test_the_bridge_answers_while_the_window_is_closed(flavour, program):
    results = play(flavour, [*program, "--mcp-stdio"], [READ, WRITE])

    assert [(result["is_error"], result["body"]["error"]) for result in results] == [(True, "ide_not_running")] * 2
    assert [line["decision"] for line in audit_log(program)] == ["deny", "deny"]
