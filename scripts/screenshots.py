"""Takes a picture of every screen of the real window.

PYTHONPATH=bench:tests/window target/venv/bin/python scripts/screenshots.py            # retakes docs/images
PYTHONPATH=bench:tests/window target/venv/bin/python scripts/screenshots.py --all DIR --theme dark --language ru
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster
from desktop import PATIENCE, Desktop, until
from ide import ROOT, SHOP, Agent, Ide

Shoot = Callable[[str], None]

# The pictures in docs/images, by theme.
DOCUMENTED = {
    "light": {
        "approval",
        "editor",
        "plan",
        "agents",
        "changes",
        "undo",
        "data",
        "import",
        "designer",
        "diagram",
        "hidden",
    },
    "dark": {"health", "production"},
}

REPORT = """-- Who spends the most?
SELECT c.name, c.country, count(*) AS orders, sum(o.total) AS spent,
       max(o.created_at) AS last_order, max(o.note) AS note
FROM customers c
JOIN orders o ON o.customer_id = c.id
WHERE o.status = 'delivered'
GROUP BY c.id
ORDER BY spent DESC;"""
CANCEL = "UPDATE orders\nSET status = 'cancelled', note = 'never paid'\nWHERE status = 'pending'"
MIGRATION = """ALTER TABLE orders ALTER COLUMN customer_id TYPE bigint;
CREATE INDEX ON order_items (product_id);
ALTER TABLE products ADD CHECK (price < 1000);
ALTER TABLE customers DROP COLUMN country;
DROP TABLE orders_backup_2023;"""
FUNCTIONS = """CREATE FUNCTION size_of(name text) RETURNS bigint LANGUAGE plpgsql AS
$$ DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM ' || name INTO n; RETURN n; END $$;
CREATE FUNCTION purge(age interval) RETURNS void LANGUAGE sql AS 'DELETE FROM orders WHERE created_at < now() - age'"""
REPLACED = """CREATE OR REPLACE FUNCTION touch_updated_at() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.updated_at := clock_timestamp();
    RETURN NEW;
END $$"""
STEPS = """SET lock_timeout = '2s';
ALTER TABLE orders ADD COLUMN IF NOT EXISTS channel text;
DROP INDEX IF EXISTS orders_by_channel;
CREATE INDEX CONCURRENTLY orders_channel ON orders (channel);"""
DISGUISED = "DELETE FROM orders -- only\u202e old ones\rWHERE id IN (\n" + ",\n".join(map(str, range(1, 60))) + ")"


def replace_text(desktop: Desktop, sql: str) -> None:
    desktop.key("ctrl+a")
    desktop.paste(sql)


def editor(desktop: Desktop, shoot: Shoot) -> None:
    shoot("start")
    desktop.click((34, 354))
    desktop.key("ctrl+1")
    replace_text(desktop, REPORT)
    desktop.key("ctrl+Return")
    shoot("editor")
    desktop.key("ctrl+shift+e")
    shoot("plan")
    desktop.key("ctrl+t")
    desktop.type("SELECT * FROM products p WHERE p.")
    shoot("completion")
    desktop.type("prize > 10")
    desktop.key("ctrl+Return", "ctrl+h")
    desktop.type("pr")
    shoot("error")
    desktop.key("Escape")
    replace_text(desktop, "BEGIN;\nSELECT * FROM products;")
    desktop.key("ctrl+shift+Return")
    shoot("transaction")
    desktop.key("F6", "End", "shift+Down", "Return")
    shoot("inspector")
    desktop.key("ctrl+shift+x")
    shoot("export")
    desktop.key("Escape", "ctrl+w")
    shoot("question")
    desktop.key("shift+Tab", "Return", "ctrl+t")
    replace_text(desktop, "SELECT n, md5(n::text) FROM generate_series(1, 200000) n")
    desktop.key("ctrl+Return")
    shoot("paused")
    desktop.key("ctrl+period", "ctrl+i", "F10", "Down")
    shoot("menu")
    desktop.key("Escape", "ctrl+shift+p")
    shoot("palette")
    desktop.key("Escape")
    desktop.mouse((600, 200), "click", 3)
    shoot("context-menu")
    desktop.key("Escape", "ctrl+2")
    shoot("history")
    desktop.key("ctrl+1", "ctrl+Tab", "ctrl+Return")


def agents(desktop: Desktop, ide: Ide, shoot: Shoot) -> None:
    def ask(name: str, keys: str, tool: str, /, **arguments: object) -> None:
        call = agent.start(tool, **arguments)
        shoot(name)
        desktop.key(keys)
        call.result(PATIENCE)

    with Agent(ide, "sample-agent") as agent:
        ask("approval-read", "alt+3", "db_query_readonly", sql="SELECT status, count(*) FROM orders GROUP BY 1")
        agent.call("schema_describe", table="orders")
        ask(
            "approval",
            "alt+1",
            "db_query_write",
            sql=CANCEL,
            reason="These orders were never paid, and still hold stock.",
        )
        ask("approval-ddl", "Escape", "db_ddl", sql=MIGRATION)
        ask("approval-drop", "Escape", "db_drop", kind="table", name="orders", cascade=True)
        ask("approval-long", "Escape", "db_query_write", sql=DISGUISED, reason="Only a few old rows. " * 12)
        ask("approval-diff", "Escape", "db_ddl", sql=REPLACED)
        ask("approval-trust", "alt+4", "db_query_readonly", sql="SELECT size_of('orders')")
        ask("approval-unknown", "alt+1", "db_query_write", sql="SELECT purge('1 day')")
        shoot("rolled-back")
        ask("approval-measured", "Escape", "db_query_write", sql="SELECT purge('1 day')")
        agent.call(
            "editor_propose", sql="CREATE INDEX CONCURRENTLY ON order_items (product_id);", title="Missing index"
        )
        desktop.key("ctrl+shift+Tab")
        shoot("proposal")
        desktop.key("Escape", "ctrl+4")
        shoot("agents")


def changes(desktop: Desktop, ide: Ide, cluster: Cluster, shoot: Shoot) -> None:
    with Agent(ide, "sample-agent") as agent:
        for name, sql in [
            ("approval-restore", "UPDATE orders SET total = total * 0.9 WHERE id <= 3"),
            ("approval-undo", "DELETE FROM orders WHERE customer_id = 7"),
        ]:
            call = agent.start("db_query_write", sql=sql)
            shoot(name)
            desktop.key("alt+1")
            call.result(PATIENCE)
    shoot("notice")
    desktop.key("Escape", "ctrl+5", "Return")
    shoot("undo")
    desktop.key("ctrl+Return")
    shoot("undone")
    desktop.key("Escape", "Down", "Down", "Return")
    shoot("restore")
    desktop.key("Escape")
    cluster.sql("\\connect shop\nUPDATE orders SET note = 'paid after all' WHERE note = 'never paid' AND id % 5 = 0")
    desktop.key("Down")
    shoot("changes")
    desktop.key("Return")
    shoot("conflict")
    desktop.key("Escape")


def data(desktop: Desktop, ide: Ide, cluster: Cluster, shoot: Shoot) -> None:
    desktop.key("ctrl+p")
    desktop.type("public.products")
    shoot("data-tree")
    desktop.key("Return")
    shoot("data-start")
    desktop.key("ctrl+l")
    desktop.type("price > 20 AND ca")
    shoot("data-filter")
    desktop.key("Escape", *["BackSpace"] * 7, "Return", "Down")
    shoot("data-filtered")
    desktop.key("Down", *["Right"] * 4, "F2")
    desktop.type("19.90")
    shoot("data-cell")
    desktop.key("Return", "Down", "Down", "Delete", "Down", "Down", "ctrl+d", "Home", "Right", "F2")
    desktop.type("NEW-1\n")
    desktop.key("Down", "End", "ctrl+i")
    shoot("data")
    desktop.key("shift+F2")
    shoot("data-large")
    desktop.key("Escape", "ctrl+i", "Home", "shift+F10")
    shoot("data-menu")
    cluster.sql("\\connect shop\nUPDATE products SET stock = 999")
    desktop.key("Escape", "ctrl+s")
    shoot("data-submit")
    desktop.key("ctrl+Return")
    shoot("data-conflict")
    desktop.key(*["ctrl+z"] * 4, "ctrl+shift+i")
    shoot("data-form")
    desktop.key("ctrl+shift+i", "shift+F12")
    shoot("data-referring")
    desktop.key("alt+Down")
    shoot("data-picker")
    desktop.key("Escape", "End", "shift+Down", "shift+Down", "ctrl+f")
    shoot("data-find")
    path = ide.profile / "Price list.csv"
    rows = [f"SKU-{n:03};Item {n};{n * 3},{n % 10}0;0{n % 9 + 1}/02/2026" for n in range(1, 40)]
    path.write_text("\r\n".join(["Spring prices;;;", "SKU;Name;Price;Valid from", *rows]))
    # By its place, as its name differs by language.
    desktop.key("Escape")
    desktop.click((1194, 103))
    ide.choose_file(path)
    shoot("import-existing")
    desktop.click((270, 200))
    desktop.key("Return")
    shoot("import")
    desktop.key("Escape")


def writing(desktop: Desktop, cluster: Cluster, shoot: Shoot) -> None:
    desktop.key("ctrl+p")
    desktop.type("ord")
    shoot("finder")
    desktop.key("Escape", "ctrl+t")
    replace_text(desktop, "SELECT line, nope FROM order_items i WHERE product_id = :product")
    desktop.mouse((360, 102))
    shoot("hover")
    replace_text(desktop, "SELECT line FROM order_items i WHERE product_id = :product")
    desktop.key("ctrl+shift+e", "7")
    shoot("parameters")
    desktop.key("Return")
    shoot("advice")
    cluster.sql("\\connect shop\nCREATE INDEX ON order_items (product_id)")
    desktop.key("ctrl+shift+e", "Return")
    desktop.wait_until_still((250, 100), (1000, 600), 0.4)
    desktop.click((1180, 394))
    desktop.key("Return")
    shoot("comparison")
    desktop.key("ctrl+6")
    shoot("diagram")
    desktop.key("ctrl+1", "ctrl+shift+f")
    desktop.type("public.orders")
    desktop.key("Down", "F2")
    shoot("designer")
    desktop.key("Escape", "ctrl+shift+f", "BackSpace", "ctrl+1")


def hidden(desktop: Desktop, ide: Ide, cluster: Cluster, shoot: Shoot) -> None:
    cluster.sql("\\connect shop\nALTER TABLE customers ADD password_hash text, ADD phone text")
    desktop.key("ctrl+7", "F5")
    shoot("hidden")
    calls: list[tuple[str, str, dict[str, object]]] = [
        ("approval-nulled", "db_query_readonly", {"sql": "TABLE customers", "settings": {"app.tenant": "7"}}),
        ("approval-steps", "db_ddl", {"sql": STEPS}),
    ]
    with Agent(ide, "sample-agent") as agent:
        for name, tool, arguments in calls:
            call = agent.start(tool, **arguments)
            shoot(name)
            desktop.key("Escape")
            call.result(PATIENCE)
    desktop.key("ctrl+1", "ctrl+shift+f")
    desktop.type("public.customers")
    desktop.key("Down", "F5", "Right")
    shoot("hidden-tree")
    desktop.key("ctrl+shift+f", "BackSpace", "ctrl+1")


def health(desktop: Desktop, cluster: Cluster, shoot: Shoot) -> None:
    cluster.sql("\\connect shop\nCREATE INDEX orders_by_customer ON orders (customer_id)")
    change = "UPDATE products SET stock = stock - 1 WHERE id = 7;\n"
    sessions = [subprocess.Popen(["psql", "-Xq", "shop"], stdin=subprocess.PIPE, text=True) for _ in range(2)]
    for count, session in enumerate(sessions, 1):
        assert session.stdin
        print("BEGIN;", change, file=session.stdin, flush=True)
        started = f"SELECT count(*) = {count} FROM pg_stat_activity WHERE query LIKE 'UPDATE products%'"
        until("the lock", lambda started=started: cluster.sql(started) == "t")  # type: ignore[misc]
    desktop.key("ctrl+3")
    shoot("health")
    for session in sessions:
        session.communicate()


def connections(desktop: Desktop, cluster: Cluster, shoot: Shoot) -> None:
    desktop.key("ctrl+n")
    desktop.paste(f"postgres://postgres:secret@127.0.0.1:{cluster.port}/nowhere")
    desktop.key(*["Tab"] * 15, "Return")
    shoot("connection")
    desktop.key("Escape")
    desktop.click((120, 122))
    shoot("unreachable")
    desktop.click((120, 150))
    desktop.key("ctrl+1")
    replace_text(desktop, "DELETE FROM order_items;")
    desktop.key("ctrl+Return")
    shoot("production")


def tour(folder: Path, theme: str, language: str, size: tuple[int, int], wanted: set[str] | None) -> None:
    def shoot(name: str) -> None:
        # Longer than the dialog takes to arm, so that a still screen is a finished one.
        desktop.wait_until_still((0, 0), size, 1.2)
        if wanted is None or name in wanted:
            desktop.screenshot(path := folder / f"{name}.png")
            subprocess.run(["convert", path, "+dither", "-colors", "255", "-strip", f"PNG8:{path}"], check=True)

    with Cluster() as cluster, Desktop(size) as desktop, tempfile.TemporaryDirectory(prefix="ide99-") as profile:
        cluster.sql(f"CREATE DATABASE shop; \\connect shop\n{SHOP}\n{FUNCTIONS}")
        shop = f"host=127.0.0.1 port={cluster.port} user=postgres dbname=shop"
        saved = [
            {"name": "Demo shop", "connection": shop, "environment": "local"},
            {"name": "Staging", "connection": f"host={profile} dbname=shop", "environment": "stage", "read_only": True},
            {"name": "Shop, live", "connection": shop, "environment": "prod"},
        ]
        Path(profile, "connections.json").write_text(json.dumps({"connections": saved}))
        Path(profile, "settings.json").write_text(
            json.dumps({"theme": theme, "language": language, "result_memory_mib": 4})
        )
        with Ide(desktop, Path(profile), "Demo shop") as ide:
            editor(desktop, shoot)
            agents(desktop, ide, shoot)
            changes(desktop, ide, cluster, shoot)
            data(desktop, ide, cluster, shoot)
            writing(desktop, cluster, shoot)
            hidden(desktop, ide, cluster, shoot)
            health(desktop, cluster, shoot)
            connections(desktop, cluster, shoot)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="DIR", help="put every screen in DIR")
    parser.add_argument("--theme", choices=["light", "dark"], default="light")
    parser.add_argument("--language", choices=["en", "ru"], default="en")
    parser.add_argument("--size", type=int, nargs=2, default=(1280, 800), help="the smallest is 1024 700")
    options = parser.parse_args()
    if options.all:
        options.all.mkdir(parents=True, exist_ok=True)
        tour(options.all, options.theme, options.language, (options.size[0], options.size[1]), None)
    else:
        for theme, names in DOCUMENTED.items():
            tour(ROOT / "docs/images", theme, "en", (1280, 800), names)


if __name__ == "__main__":
    main()
