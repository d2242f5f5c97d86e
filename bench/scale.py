"""Times ide99 through the bridge, on a busy database, and at ten times the usual size.

PYTHONPATH=tests/window target/venv/bin/python bench/scale.py BINARY [PHASE...]
"""

from __future__ import annotations

import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import compare
from cluster import Cluster
from desktop import Desktop, until
from ide import Ide
from mcpbench import QUERIES, Server, running

ROUNDS = 10
GIGABYTE = 10**9


def lookups(server: Server, count: int = 200) -> list[float]:
    sql, _, needle = QUERIES["point"]
    statements = (sql.replace("$ID", str(random.randint(1, 1_000_000))) for _ in range(count))
    return [server.call("sql", statement).expect(needle).ms for statement in statements]


def tool(server: Server, name: str, needle: str, **arguments: object) -> float:
    """The median of five calls, in ms."""
    params = {"name": name, "arguments": arguments}
    return statistics.median(server.request("tools/call", params).expect(needle).ms for _ in range(5))


def report(label: str, value: float, unit: str = "ms") -> None:
    print(f"{label:58}{value:10.3f} {unit}", flush=True)


@contextmanager
def background(*command: str) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def serving(binary: str, cluster: Cluster) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as profile, running(compare.ide99(binary, cluster, profile)) as (server, _):
        yield server


def bridge(binary: str, cluster: Cluster) -> None:
    with ExitStack() as stack:
        profile = stack.enter_context(tempfile.TemporaryDirectory())
        ide = stack.enter_context(Ide(stack.enter_context(Desktop()), Path(profile), cluster.url, binary=Path(binary)))
        until("the socket", Path(profile, "mcp.sock").exists)
        spec = {**compare.ide99(binary, cluster, profile), "command": [binary, "--profile", profile, "--mcp-stdio"]}
        bridged = stack.enter_context(running(spec))[0]
        first_read = stack.enter_context(ThreadPoolExecutor()).submit(lookups, bridged)
        ide.answer("read-only")
        first_read.result()
        direct = stack.enter_context(serving(binary, cluster))
        lookups(direct)
        rounds = [(lookups(direct), lookups(bridged)) for _ in range(ROUNDS)]
        for label, side in (("point lookup, serve", 0), ("point lookup, bridge to window", 1)):
            report(label, statistics.median(ms for pair in rounds for ms in pair[side]))


@contextmanager
def committing(sql: str) -> Iterator[None]:
    """Commits as fast as one client can, so every call meets a new snapshot."""
    with tempfile.NamedTemporaryFile("w") as script:
        script.write(f"{sql};\n")
        script.flush()
        with background("pgbench", "-n", "-T60", "-f", script.name):
            time.sleep(0.2)
            yield


def busy(binary: str, cluster: Cluster) -> None:
    quiet: list[float] = []
    loaded: list[float] = []
    with serving(binary, cluster) as server:
        lookups(server)
        for _ in range(ROUNDS):
            quiet += lookups(server)
            with committing("UPDATE pgbench_branches SET bbalance = bbalance + 1 WHERE bid = 1"):
                loaded += lookups(server)
    report("point lookup, quiet database", statistics.median(quiet))
    report("point lookup, constant commits", statistics.median(loaded))


def hidden(binary: str, cluster: Cluster) -> None:
    """Two tables that differ only in the name of one column."""
    queries = {"named columns": "SELECT id, n FROM {} WHERE id = {}", "star": "SELECT * FROM {} WHERE id = {}"}
    for table, column in (("with_hidden", "api_key"), ("without", "api_tag")):
        cluster.sql(
            f"CREATE TABLE {table} AS SELECT n AS id, n, md5(n::text) AS {column} FROM generate_series(1, 100000) n;"
            f"ALTER TABLE {table} ADD PRIMARY KEY (id); VACUUM ANALYZE {table};"
        )
    with serving(binary, cluster) as server:
        for label, query in queries.items():
            times: dict[str, list[float]] = {"with_hidden": [], "without": []}
            for table in list(times) * 2_000:
                times[table].append(server.call("sql", query.format(table, random.randint(1, 100_000))).expect("id").ms)
            for table, measured in times.items():
                report(f"point lookup, {label}, table {table}", statistics.median(measured))


def statement(binary: str, cluster: Cluster) -> None:
    with serving(binary, cluster) as server:
        for label, sql in (
            ("IN list", f"SELECT count(*) FROM pgbench_branches WHERE bid IN ({'1234567,' * 131_000}1)"),
            ("string", f"SELECT count('{'x' * 1_048_000}')"),
        ):
            report(f"1 MiB statement, {label}", tool(server, "db_query_readonly", '[["1"]]', sql=sql))


def calls(binary: str, cluster: Cluster) -> None:
    with serving(binary, cluster) as server:
        for label, count in (("1,000", 1_000), ("100,000", 99_000)):
            lookups(server, count)
            report(f"memory after {label} calls", server.memory_mib(), "MiB")


def log(binary: str, cluster: Cluster) -> None:
    with tempfile.TemporaryDirectory() as profile:
        spec = compare.ide99(binary, cluster, profile)
        with running(spec) as (server, _):
            while sum(file.stat().st_size for file in Path(profile).glob("mcp-audit*")) < GIGABYTE:
                for _ in range(1_000):
                    server.call("sql", f"SELECT 1 /* {'x' * 4_000} */").expect("1")
        started = time.perf_counter()
        with running(spec) as (server, _):
            lookups(server, 1)
            report("1 GB audit log: start to first answer", (time.perf_counter() - started) * 1000)
        with Desktop() as desktop, Ide(desktop, Path(profile), cluster.url, binary=Path(binary)) as ide:
            desktop.key("ctrl+4")
            time.sleep(3)
            read = int(Path(f"/proc/{ide.process.pid}/io").read_text().split()[1])
            report("1 GB audit log: all that the window reads to show it", read / 2**20, "MiB")
        for action in (["show", "--last", "100"], ["verify"]):
            started = time.perf_counter()
            subprocess.run([binary, "--profile", profile, "audit", *action], check=True, stdout=subprocess.DEVNULL)
            report(f"1 GB audit log: audit {' '.join(action)}", (time.perf_counter() - started) * 1000)


def tables(binary: str, cluster: Cluster) -> None:
    cluster.sql(
        "CREATE SCHEMA huge; SELECT format('CREATE TABLE huge.t%s (id bigint PRIMARY KEY, n int)', i)"
        " FROM generate_series(1, 45000) i \\gexec\nVACUUM ANALYZE;"
    )
    with serving(binary, cluster) as server:
        report("50,000 tables: point lookup", statistics.median(lookups(server)))
        report("50,000 tables: schema_describe", tool(server, "schema_describe", "parent_id", table="big.t2500"))
        report("50,000 tables: schema_list, first page", tool(server, "schema_list", "t0001"))
        report("50,000 tables: health_status", tool(server, "health_status", "wraparound"))
        report("50,000 tables: index_advise", tool(server, "index_advise", "parent_id"))


PHASES: dict[str, Callable[[str, Cluster], None]] = {
    phase.__name__: phase for phase in (bridge, busy, hidden, statement, calls, log, tables)
}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PHASES):
        sys.exit(f"{__doc__}Phases: {', '.join(PHASES)}")
    with Cluster() as cluster:
        compare.load(cluster)
        for name in sys.argv[2:] or PHASES:
            PHASES[name](sys.argv[1], cluster)


if __name__ == "__main__":
    main()
