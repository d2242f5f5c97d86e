"""Times a data tab's pages, and an import beside psql's \\copy, in the real window.

PYTHONPATH=tests/window target/venv/bin/python bench/data.py BINARY
"""

from __future__ import annotations

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster
from desktop import Desktop, until
from ide import Agent, Ide, Json
from window import Input

from undo import peak_mib

RUNS, IMPORTS = 5, 3
KEY_ENTER, KEY_PAGE_DOWN = 36, 117
SCHEMA = """
    CREATE TABLE big (id bigint, amount numeric, label text, at timestamptz);
    INSERT INTO big SELECT n, n / 100.0, md5(n::text), '2024-01-01'::date + n * interval '1 s'
    FROM generate_series(1, 10000000) n;
    ALTER TABLE big ADD PRIMARY KEY (id); CREATE TABLE loaded (LIKE big); VACUUM ANALYZE big; CHECKPOINT"""


def until_seen(agent: Agent, cause: Callable[[], object], holds: Callable[[Json], bool], seconds: float = 10) -> float:
    """Milliseconds from `cause` until an agent sees the rows, which is when the window has them."""
    started = time.perf_counter()
    cause()
    while not holds(agent.call("result_last_get", max_rows=1)):
        if time.perf_counter() - started > seconds:
            raise TimeoutError("the rows did not come")
    return (time.perf_counter() - started) * 1000


def has_rows(count: int) -> Callable[[Json], bool]:
    return lambda seen: seen.get("rows_fetched") == count


def find_table(desktop: Desktop, name: str) -> None:
    desktop.key("ctrl+p")
    desktop.type(f"public.{name}")
    time.sleep(0.5)


def page_down(agent: Agent, keys: Input) -> float | None:
    """The milliseconds until the next page came, if this key was the one that asked for it."""
    try:
        return until_seen(agent, lambda: keys.tap("Key", KEY_PAGE_DOWN), has_rows(1000), 0.4)
    except TimeoutError:
        return None


def pages(agent: Agent, keys: Input) -> None:
    desktop, first, deep = agent.ide.desktop, [], []
    for _ in range(RUNS):
        find_table(desktop, "big")
        first.append(until_seen(agent, lambda: keys.tap("Key", KEY_ENTER), has_rows(500)))
        desktop.key("ctrl+l")
        desktop.type("id > 9000000\n")
        until("the filter", lambda: agent.call("result_last_get", max_rows=1)["rows"][:1] not in ([], [["1"]]))
        desktop.key("Down", *["Next"] * 12)
        time.sleep(0.5)
        assert agent.call("result_last_get", max_rows=1)["rows_fetched"] == 500
        deep.append(next(filter(None, (page_down(agent, keys) for _ in range(12)))))
        desktop.key("ctrl+w")
    for name, times in (("first page, on a new tab", first), ("next page, 9,000,000 rows in", deep)):
        print(f"{name}: median {statistics.median(times):.0f} ms, at most {max(times):.0f} ms", flush=True)


def open_import(ide: Ide, path: Path) -> None:
    ide.command("Import into this table")
    ide.choose_file(path)
    ide.desktop.wait_until_still((200, 90), (900, 600), 1.5)


def imports(agent: Agent, cluster: Cluster, folder: Path) -> None:
    ide, empty = agent.ide, "TRUNCATE loaded; CHECKPOINT"
    find_table(ide.desktop, "loaded")
    ide.desktop.key("Return")
    for rows in (100_000, 1_000_000):
        path, ours, theirs = folder / f"{rows}.csv", [], []
        cluster.sql(f"\\copy (SELECT * FROM big LIMIT {rows}) TO '{path}' CSV HEADER")
        for _ in range(IMPORTS):
            cluster.sql(empty)
            started = time.perf_counter()
            cluster.sql(f"\\copy loaded FROM '{path}' CSV HEADER")
            theirs.append(time.perf_counter() - started)
            cluster.sql(empty)
            open_import(ide, path)
            started = time.perf_counter()
            ide.desktop.key("ctrl+Return")
            while ide.desktop.pixel((5, 700)).startswith("9"):
                time.sleep(0.005)
            ours.append(time.perf_counter() - started)
            assert cluster.sql("SELECT count(*) FROM loaded") == str(rows)
        own, psql = statistics.median(ours), statistics.median(theirs)
        print(f"{rows} rows: {own:.2f} s, psql {psql:.2f} s, {own / psql:.2f} times; peak {peak_mib(ide):.0f} MiB")


def main(binary: Path) -> None:
    with Cluster() as cluster, Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        cluster.sql(SCHEMA)
        with Ide(desktop, Path(folder), cluster.url, binary=binary) as ide, Agent(ide) as agent:
            agent.answered("read-only", "connection_current")
            pages(agent, Input(desktop))
            imports(agent, cluster, Path(folder))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
