"""rehearse.py BINARY FOLDER: uses an instrumented ide99, and leaves its counts in FOLDER.

What does not run here is compiled for size, so every loop over rows or keys belongs here.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path

import mcpbench
from cluster import Cluster
from data import find_table, has_rows, open_import, until_seen
from desktop import Desktop, until
from ide import SHOP, Agent, Ide
from scale import committing
from write import approve

from undo import undo

ROWS = 100_000
SCHEMA = f"""
    CREATE TABLE events AS SELECT n AS id, n / 4.0 AS amount, md5(n::text) AS label, now() AS at
    FROM generate_series(1, {ROWS}) n;
    ALTER TABLE events ADD PRIMARY KEY (id); CREATE TABLE loaded (LIKE events); CREATE SCHEMA many;
    SELECT format('CREATE TABLE many.t%s (c%s int)', n, n) FROM generate_series(0, 2000) n \\gexec
    SELECT format('CREATE TABLE linked_%s (id int PRIMARY KEY, a int REFERENCES linked_%s, b int REFERENCES linked_%s)',
                  n, n / 2, n / 5) FROM generate_series(0, 400) n \\gexec"""
READS = [
    "SELECT * FROM orders WHERE id = {}",
    "SELECT name, email FROM customers WHERE id = {}",
    "SELECT status, count(*), sum(total) FROM orders WHERE customer_id = {} GROUP BY 1",
    "SELECT p.name, i.quantity FROM order_items i JOIN products p ON p.id = i.product_id WHERE order_id = {}",
    "SELECT now() > '2020-01-01' AS is_late",
    "SELECT 1",
]
PAGE = {"max_rows": 5000, "max_chars": 1_000_000}


def read_as_an_agent(program: list[str], env: dict[str, str], cluster: Cluster) -> None:
    with mcpbench.running({"command": [*program, "serve", "--read-only", cluster.url], "env": env}) as (server, _):

        def call(tool: str, **arguments: object) -> None:
            server.request("tools/call", {"name": tool, "arguments": arguments}).expect("")

        for n in range(3000):
            for sql in READS:
                call("db_query_readonly", sql=sql.format(n))
        with committing("UPDATE orders SET note = note WHERE id = 1"):
            for n in range(5000):
                call("db_query_readonly", sql=READS[0].format(n))
        for n in range(30):
            cluster.sql(f"UPDATE orders SET note = 'n{n}' WHERE id = 1")
            call("db_query_readonly", sql="SELECT * FROM events", **PAGE)
            call("db_query_readonly", sql=f"SELECT c{n} FROM many.t{n} WHERE c{n} IN {tuple(range(2000))}")
            call("db_explain", sql=READS[3].format(n))
            call("schema_list", schema="many", **PAGE)
            call("schema_describe", table="orders")
        call("index_advise", sql=READS[2].format(1))
        call("health_status")
        server.finish()
    subprocess.run([*program, "audit", "verify"], env=env, check=True)


def write_and_undo(agent: Agent) -> None:
    agent.answered("read-only", "connection_current")
    for n in range(100):
        agent.call("db_query_readonly", sql=READS[0].format(n))
    approve(agent, "UPDATE events SET amount = 0 WHERE id <= 20000")
    undo(agent.ide)
    agent.ide.desktop.key("Escape")


def work_in_the_editor(agent: Agent, folder: Path) -> None:
    desktop = agent.ide.desktop
    desktop.key("ctrl+t")
    desktop.paste("".join(READS[3].format(n) + ";\n" for n in range(3000)))
    desktop.type("SELECT o.total, c.name FROM orders o JOIN customers c ON c.id = o.customer_id JOIN many.t1 ")
    for start in ("JOIN many.", " JOIN li"):
        desktop.type(start)
        desktop.key(*["t", "BackSpace", "n", "BackSpace"] * 100)
    desktop.key("Escape", "ctrl+t")
    desktop.type("TABLE events;")
    until_seen(agent, lambda: desktop.key("ctrl+Return"), has_rows(ROWS))
    desktop.mouse((800, 600), "click", "--repeat", 100, "--delay", 20, 5)
    desktop.key("F6", "Right", "s", "ctrl+shift+x", "Return")
    agent.ide.choose_file(exported := folder / "events.csv")
    until("the export", exported.exists)


def import_rows(ide: Ide, cluster: Cluster, path: Path) -> None:
    find_table(ide.desktop, "loaded")
    ide.desktop.key("Return")
    open_import(ide, path)
    ide.desktop.key("ctrl+Return")
    until("the import", lambda: cluster.sql("SELECT count(*) FROM loaded") == str(ROWS))


def pan_a_diagram(desktop: Desktop) -> None:
    desktop.wait_until_still((200, 90), (900, 600), 1.5)
    desktop.key("ctrl+6")
    desktop.wait_until_still((250, 110), (1000, 600), 5)
    desktop.key(*["Left", "Right"] * 30)


def main(binary: Path, counts: Path) -> None:
    with Cluster() as cluster, Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        profile = Path(folder)
        cluster.sql(SHOP)
        cluster.sql(SCHEMA)
        desktop.env["LLVM_PROFILE_FILE"] = str(counts / "%p.profraw")
        read_as_an_agent([str(binary), "--profile", folder], desktop.env, cluster)
        with Ide(desktop, profile, cluster.url, binary=binary) as ide, Agent(ide) as agent:
            write_and_undo(agent)
            work_in_the_editor(agent, profile)
            import_rows(ide, cluster, profile / "events.csv")
            pan_a_diagram(desktop)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
