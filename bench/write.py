"""Measures what the checks cost an approved write: the server's time for them, and the write's round trips.

PYTHONPATH=tests/window target/venv/bin/python bench/write.py BINARY
"""

from __future__ import annotations

import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluster import Cluster
from desktop import PATIENCE, Desktop
from ide import Agent, Ide
from relay import Relay

RUNS = 7
TRIP_MS = 100
WRITES = {"1 row": "UPDATE t SET v = v + 1 WHERE id = 1", "100 rows": "UPDATE t SET v = v + 1 WHERE id <= 100"}
#: What marks a message of each check in the server's log. One that has both counts for the first.
CHECKS = {
    "bound": re.compile(r"ide99_before|pg_stat_get_xact|age\(xmin\)"),
    "definitions": re.compile(r"(hashtextextended|EXECUTE ide99_).*ROLLBACK TO ide99;", re.DOTALL),
}
DURATION = re.compile(r"\[(\d+)\] LOG:  duration: ([\d.]+) ms  ")


@contextmanager
def agent_of(binary: Path, desktop: Desktop, url: str) -> Iterator[Agent]:
    with (
        tempfile.TemporaryDirectory() as profile,
        Ide(desktop, Path(profile), url, binary=binary) as ide,
        Agent(ide) as agent,
    ):
        yield agent


def approve(agent: Agent, sql: str, reading: float = 0) -> int:
    """The milliseconds from the approval to the write's end. The person first reads for so many seconds."""
    call = agent.start("db_query_write", sql=sql)
    agent.ide.wait_for_preview()
    time.sleep(reading)
    agent.ide.answer("once")
    assert call.result(PATIENCE)["committed"]
    return int(agent.ide.log()[-1]["duration_ms"])


def server_time(agent: Agent, cluster: Cluster, sql: str) -> dict[str, float]:
    """The milliseconds that each check took on the write's own backend."""
    start = cluster.log.stat().st_size
    approve(agent, sql)
    parts = DURATION.split(cluster.log.read_bytes()[start:].decode())[1:]
    messages = list(zip(parts[::3], parts[1::3], parts[2::3], strict=True))
    first = next(at for at, (_, _, text) in enumerate(messages) if "DECLARE ide99_before" in text)
    own = [(float(ms), text) for pid, ms, text in messages[first:] if pid == messages[first][0]]
    marked = [(ms, next((check for check, mark in CHECKS.items() if mark.search(text)), None)) for ms, text in own]
    return {check: sum(ms for ms, found in marked if found == check) for check in CHECKS}


def report_server_time(label: str, agent: Agent, cluster: Cluster) -> None:
    for rows, sql in WRITES.items():
        runs = [server_time(agent, cluster, sql) for _ in range(RUNS)]
        times = ", ".join(f"{check} {statistics.median(run[check] for run in runs):.1f} ms" for check in CHECKS)
        print(f"{label}, {rows}: {times}", flush=True)


def main(binary: Path) -> None:
    with Cluster() as cluster, Desktop() as desktop:
        cluster.sql(
            "CREATE TABLE t AS SELECT generate_series(1, 10000) id, 0 v; ALTER TABLE t ADD PRIMARY KEY (id); ANALYZE t"
        )
        with Relay(cluster.port, TRIP_MS) as relay:
            far = cluster.url.replace(str(cluster.port), str(relay.port))
            for rows, sql in WRITES.items():
                times = []
                for url in (cluster.url, far):
                    with agent_of(binary, desktop, url) as agent:
                        times.append(statistics.median(approve(agent, sql, reading=1.5) for _ in range(5)))
                trips = (times[1] - times[0]) / TRIP_MS
                print(f"from the key to the end, {rows}: {trips:.1f} round trips and {times[0]} ms", flush=True)
        cluster.sql(
            "CREATE SCHEMA huge; SELECT format('CREATE TABLE huge.t%s (id bigint PRIMARY KEY, n int)', i)"
            " FROM generate_series(1, 50000) i \\gexec\nVACUUM ANALYZE pg_class, pg_attribute, pg_depend, pg_type;"
            "ALTER DATABASE postgres SET log_min_duration_statement = 0;"
        )
        with agent_of(binary, desktop, cluster.url) as agent:
            report_server_time("50,000 tables", agent, cluster)
        with cluster.pgbouncer() as url, agent_of(binary, desktop, url) as agent:
            report_server_time("50,000 tables, behind PgBouncer", agent, cluster)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
