"""Measures what keeping a write's rows costs, and how long an undo takes, in the real window.

PYTHONPATH=tests/window target/venv/bin/python bench/undo.py BINARY
"""

from __future__ import annotations

import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cluster import Cluster
from desktop import Desktop, until
from ide import BLUE, Agent, Ide
from write import approve

RUNS = 7
SCHEMA = """
    CREATE TABLE t (id bigint, v int, label text, at timestamptz);
    INSERT INTO t SELECT n, 0, md5(n::text), now() FROM generate_series(1, 10000000) n;
    ALTER TABLE t ADD PRIMARY KEY (id); VACUUM ANALYZE t; CHECKPOINT"""
ONE_ROW = {
    "update": "UPDATE t SET v = v + 1 WHERE id = {}",
    "insert": "INSERT INTO t SELECT min(id) - {}, 0, 'new' FROM t",
}
MANY_ROWS = {
    "updated": "UPDATE t SET v = v + 1, label = upper(label) WHERE id BETWEEN 1000001 AND 1000000 + {}",
    "deleted": "DELETE FROM t WHERE id BETWEEN 2000001 AND 2000000 + {}",
}


@contextmanager
def agent_of(binary: Path, desktop: Desktop, cluster: Cluster, *, no_undo: bool) -> Iterator[Agent]:
    saved = {"name": "bench", "connection": f"host=127.0.0.1 port={cluster.port} user=postgres", "no_undo": no_undo}
    with tempfile.TemporaryDirectory() as profile:
        Path(profile, "connections.json").write_text(json.dumps({"connections": [saved]}))
        with Ide(desktop, Path(profile), "bench", binary=binary) as ide, Agent(ide) as agent:
            yield agent


def undo(ide: Ide) -> tuple[float, float]:
    """The seconds that the trial took, and then the undo."""
    ide.command("Undo last write")
    started = time.perf_counter()
    until("the trial", lambda: any(ide.desktop.pixel((970, y)) == BLUE for y in range(200, 600, 4)))
    tried = time.perf_counter() - started
    ide.desktop.key("ctrl+Return")
    outcome = until("the undo", lambda: (line := ide.log()[-1])["event"] == "outcome" and line)
    assert isinstance(outcome, dict)
    assert (outcome["tool"], outcome["outcome"]) == ("undo", "succeeded")
    return tried, outcome["duration_ms"] / 1000


def peak_mib(ide: Ide) -> float:
    lines = Path(f"/proc/{ide.process.pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def main(binary: Path) -> None:
    with Cluster() as cluster, Desktop() as desktop:
        cluster.sql(SCHEMA)
        scanned = "SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 't'"
        before = int(cluster.sql(scanned))
        for name, sql in ONE_ROW.items():
            times = []
            for no_undo in (True, False):
                with agent_of(binary, desktop, cluster, no_undo=no_undo) as agent:
                    times.append(statistics.median(approve(agent, sql.format(run + 1)) for run in range(RUNS)))
            print(f"one-row {name} of 10,000,000: {times[0]} ms without undo, {times[1]} ms with", flush=True)
        print(f"rows read by sequential scans meanwhile: {int(cluster.sql(scanned)) - before}")
        for name, sql in MANY_ROWS.items():
            for rows in (10_000, 100_000):
                with agent_of(binary, desktop, cluster, no_undo=False) as agent:
                    written = approve(agent, sql.format(rows)) / 1000
                    tried, undone = undo(agent.ide)
                    times_told = f"write and capture {written:.1f} s, trial {tried:.1f} s, undo {undone:.1f} s"
                    print(f"{rows} rows {name}: {times_told}, peak memory {peak_mib(agent.ide):.0f} MiB", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
