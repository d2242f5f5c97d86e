#!/usr/bin/env python3
"""compare.py [IDE99_BINARY]: time ide99 beside four peer servers and pgbench, interleaved in one run.

The first run installs the peers (needs micromamba). Exits 1 where ide99 misses a target.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import mcpbench
import peers
from cluster import Cluster

#: label -> (path into a server's results, target as a share of the best peer's figure)
ROWS = {
    "start to tools/list, ms": (("start", "p50"), 0.33),
    "SELECT 1, ms": (("select1", "p50"), 1.0),
    "point lookup, ms": (("point", "p50"), 0.8),
    "point lookup p99, ms": (("point", "p99"), None),
    "1,000 x 10 rows, ms": (("wide", "p50"), 0.33),
    "1,000 x 10 rows, bytes": (("wide", "bytes"), 0.65),
    "describe a table, ms": (("describe", "p50"), 1.0),
    "list 5,000 tables, ms": (("list", "p50"), 0.7),
    "million-row table, ms": (("flood", "ms"), 0.5),
    "million-row table, peak MiB": (("flood", "peak_rss_mib"), 0.33),
    "warm memory, MiB": (("rss_warm_mib",), 0.5),
}


def ide99(binary: str, cluster: Cluster, profile: str) -> dict[str, Any]:
    return {
        "command": [binary, "--profile", profile, "serve", "--read-only", cluster.url],
        "sql": peers.call("db_query_readonly", sql="$SQL", max_rows=1000, max_chars=1_000_000),
        "list": peers.call("schema_list", schema="big", max_rows=5000, max_chars=1_000_000),
        "describe": peers.call("schema_describe", table="big.t2500"),
    }


def load(cluster: Cluster) -> None:
    subprocess.run(["pgbench", "-iq", "-s10"], check=True, capture_output=True)
    cluster.sql(Path(__file__).with_name("load.sql").read_text())


def measure(binary: str | None) -> mcpbench.Results:
    peers.install()
    results: mcpbench.Results = defaultdict(dict)
    with Cluster() as cluster, tempfile.TemporaryDirectory() as profile:
        load(cluster)
        specs = peers.specs(cluster)
        if binary:
            specs["ide99"] = ide99(binary, cluster, profile)
        for phase in mcpbench.PHASES.values():
            phase(specs, results)
    return results


def figure(result: Any, path: tuple[str, ...]) -> float | None:
    for key in path:
        result = result.get(key) if result and "error" not in result else None
    return result if isinstance(result, int | float) else None


def main() -> int:
    binary = sys.argv[1] if len(sys.argv) > 1 else None
    results = measure(binary)
    print(f"{'':28}" + "".join(f"{name:>11}" for name in results))
    missed = []
    for label, (path, target) in ROWS.items():
        row = {name: figure(result, path) for name, result in results.items()}
        print(f"{label:28}" + "".join(f"{'-' if value is None else value:>11}" for value in row.values()))
        if binary and target:
            best = min(value for name, value in row.items() if value and name not in ("ide99", "pgbench"))
            ratio = (row["ide99"] or float("inf")) / best
            if ratio > target:
                missed.append(f"{label}: {ratio:.2f}x the best peer (target {target}x)")
    if binary:
        print("; ".join(missed) or "every target met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main())
