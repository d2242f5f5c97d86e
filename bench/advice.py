"""Builds the indexes that ide99 and Postgres MCP Pro advise for one workload, and counts the pages that it then reads.

target/venv/bin/python bench/advice.py BINARY

Exits 1 if ide99's make any statement read more, or all of them more than the peer's do.
"""

from __future__ import annotations

import json
import re
import sys
import tempfile
from pathlib import Path

import compare
import peers
from cluster import Cluster
from mcpbench import running

FIXTURE = Path(__file__).parent.parent / "tests/data/advice-fixture.sql"
ROWS = 250_000
#: The peer looks only at statements that were called 50 times.
CALLS = 60
BUDGET_MB = 100
WORKLOAD = [
    "SELECT * FROM o WHERE status = 'pending' ORDER BY at LIMIT 50",
    "SELECT * FROM o WHERE customer = 42 OR total = 1337",
    "SELECT * FROM o WHERE customer = 7 ORDER BY at DESC LIMIT 10",
    "SELECT count(*), sum(total) FROM o WHERE customer = 42",
    "SELECT * FROM o WHERE name = 'c4ca4238a0b923820dcc509a6f75849b'",
    "SELECT * FROM o WHERE name ILIKE '%abcde%'",
    "SELECT * FROM o WHERE total BETWEEN 100 AND 110",
    "SELECT o.* FROM o JOIN customers c ON c.id = o.customer WHERE c.code = 'c77'",
    "SELECT status, count(*) FROM o GROUP BY status",
]


def ours(binary: str, cluster: Cluster) -> list[str]:
    with tempfile.TemporaryDirectory() as profile, running(compare.ide99(binary, cluster, profile)) as (server, _):
        arguments = {"budget_mb": BUDGET_MB, "max_chars": 100_000}
        reply = server.request("tools/call", {"name": "index_advise", "arguments": arguments}).expect("candidates")
    return [index["sql"].replace("CONCURRENTLY ", "") for index in json.loads(reply.text)["candidates"]]


def theirs(cluster: Cluster) -> list[str]:
    with running(peers.specs(cluster)["mcp-pro"]) as (server, _):
        params = {"name": "analyze_workload_indexes", "arguments": {"max_index_size_mb": BUDGET_MB}}
        reply = server.request("tools/call", params).expect("recommendations")
    return sorted(set(re.findall(r"'index_definition': '([^']+)'", reply.text)))


def pages(cluster: Cluster, indexes: list[str]) -> list[int]:
    """For each statement, with the indexes built and then rolled back."""
    plans = "".join(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {sql};\\echo ---\n" for sql in WORKLOAD)
    output = cluster.sql(f"BEGIN; {';'.join(indexes)}; {plans} ROLLBACK;")
    tops = [json.loads(plan)[0]["Plan"] for plan in output.split("---")[:-1]]
    return [top["Shared Hit Blocks"] + top["Shared Read Blocks"] for top in tops]


def main(binary: str) -> int:
    peers.install()
    with Cluster() as cluster:
        cluster.sql(f"\\set rows {ROWS}\n{FIXTURE.read_text()}")
        cluster.sql("CREATE EXTENSION pg_stat_statements; CREATE EXTENSION hypopg; CREATE EXTENSION pg_trgm;")
        cluster.sql("SELECT pg_stat_statements_reset();" + "".join(f"{sql};" for sql in WORKLOAD) * CALLS)
        advised = {"none": [], "mcp-pro": theirs(cluster), "ide99": ours(binary, cluster)}
        read = {name: pages(cluster, indexes) for name, indexes in advised.items()}
    for name, indexes in advised.items():
        print(f"{name}: {'; '.join(indexes)}")
    print(f"{'pages read':80}" + "".join(f"{name:>10}" for name in read))
    for at, sql in enumerate(WORKLOAD):
        print(f"{sql:80}" + "".join(f"{counts[at]:10}" for counts in read.values()))
    print(f"{'all':80}" + "".join(f"{sum(counts):10}" for counts in read.values()))
    is_harmless = all(after <= before for after, before in zip(read["ide99"], read["none"], strict=True))
    return not (is_harmless and sum(read["ide99"]) <= sum(read["mcp-pro"]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    sys.exit(main(sys.argv[1]))
