"""The binary against the MCP Inspector, whose strict mode finds schemas that some clients reject."""

import json
import os
import subprocess
from pathlib import Path

import pytest

INSPECTOR = Path(__file__).parent / "node_modules/.bin/mcp-inspector"


def inspect(config, era, *arguments):
    command = [INSPECTOR, "--cli", "--config", config, "--server", "ide99", "--protocol-era", era, *arguments]
    environment = {"PATH": os.environ["PATH"], "HOME": str(config.parent), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment)
    findings = [line for line in done.stderr.splitlines() if "secret" not in line.lower()]
    assert (done.returncode, findings) == (0, [])
    return json.loads(done.stdout)


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_configuration_from_setup_lists_portable_tools(era, program, tmp_path):
    config = tmp_path / "mcp.json"
    subprocess.run([*program, "setup", "cursor", "--write", "--file", config], check=True)

    assert len(inspect(config, era, "--method", "tools/list", "--strict")["tools"]) == 20


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_a_call_with_typed_arguments(era, program, database_url, tmp_path):
    config = tmp_path / "mcp.json"
    server = {"command": program[0], "args": [*program[1:], "serve", "--read-only", database_url]}
    config.write_text(json.dumps({"mcpServers": {"ide99": server}}))

    call = ["--tool-name", "db_query_readonly", "--tool-arg", "sql=VALUES (1), (2)", "--tool-arg", "max_rows=1"]
    result = json.loads(inspect(config, era, "--method", "tools/call", *call)["content"][0]["text"])

    assert (result["rows"], result["truncated"]) == ([["1"]], True)
