"""The person's own work, by keyboard, as it shows in the database, the profile, the clipboard and to an agent."""

import csv
import json
import subprocess

from cluster import BIN
from desktop import PATIENCE, until
from ide import RED, Agent, Ide

STOCK = "SELECT stock FROM products WHERE id = 1"
RESTOCK = "UPDATE products SET stock = stock + 1 WHERE id = 1"
SLEEPING = "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'"


def is_dimmed(desktop):
    return desktop.pixel((5, 700)).startswith("9")


def result_of(reader, sql):
    """The last result, once it is that of `sql` and all there."""

    def finished():
        result = reader.call("result_last_get")
        return result.get("sql") == sql and (result.get("fetch_complete") or "failure" in result) and result

    return until(f"the result of {sql}", finished)


def run(reader, sql):
    reader.ide.write(sql)
    reader.ide.desktop.key("ctrl+Return")
    return result_of(reader, sql)


def wait_for_text(reader, text):
    until(f"the editor to hold {text!r}", lambda: reader.call("editor_current_query")["text"] == text)


def test_the_tree_opens_a_table_and_the_editor_completes_replaces_and_undoes(reader, desktop):
    until("the tree", lambda: bytes.fromhex("cc5822") in desktop.region((40, 200), (24, 150)))
    desktop.key("ctrl+p")
    desktop.type("public.prod\n")
    assert result_of(reader, "SELECT *\nFROM public.products\nORDER BY id")["rows_fetched"] == 60

    desktop.key("ctrl+t")
    reader.ide.write("SELECT p. FROM products p")
    desktop.key("Home", *["Right"] * 9, "s", "t", "Tab")
    wait_for_text(reader, "SELECT p.stock FROM products p")
    desktop.key("ctrl+h")
    desktop.type("stock\tsku")
    desktop.key("alt+Return", "Escape", "Escape", "ctrl+slash")
    wait_for_text(reader, "-- SELECT p.sku FROM products p")
    desktop.key("ctrl+z", "ctrl+z")
    wait_for_text(reader, "SELECT p.stock FROM products p")


def test_a_transaction_an_error_a_plan_and_a_cancel_leave_the_session_usable(reader, desktop, database):
    run(reader, "BEGIN")
    run(reader, RESTOCK)
    desktop.key("ctrl+shift+e")
    until("the plan", lambda: bytes.fromhex("cc5822") in desktop.region((1080, 440), (130, 200)))
    assert (run(reader, STOCK)["rows"], database.sql(STOCK)) == ([["1"]], "0")
    run(reader, "COMMIT")
    assert database.sql(STOCK) == "1"
    assert run(reader, "SELECT nope")["failure"]["sqlstate"] == "42703"

    script = f"SELECT pg_sleep(600); {RESTOCK}"
    reader.ide.write(script)
    desktop.key("ctrl+shift+Return")
    until("the query to start", lambda: database.sql(SLEEPING) == "1")
    desktop.key("ctrl+period")
    assert result_of(reader, script)["failure"]["error"] == "cancelled"
    assert (run(reader, STOCK)["rows"], database.sql(SLEEPING)) == ([["1"]], "0")


def test_rows_are_sorted_copied_and_exported(reader, desktop, tmp_path):
    run(reader, "VALUES (10, '=1+1'), (9, ''), (-1, NULL)")
    desktop.key("F6", "s", "ctrl+a")
    expected = 'column1\tcolumn2\n-1\t\n9\t""\n10\t\'=1+1\n'
    until("the sorted rows", lambda: desktop.key("ctrl+shift+c") or desktop.clipboard() == expected)
    desktop.key("ctrl+shift+x", "Return")
    reader.ide.choose_file(path := tmp_path / "rows.csv")
    until("the export", path.exists)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [["column1", "column2"], ["-1", ""], ["9", ""], ["10", "'=1+1"]]


def test_the_mouse_selects_text_resizes_a_column_and_selects_cells(reader, desktop):
    def drag(start, end):
        desktop.mouse(start, "mousedown", 1, "mousemove", *end, "mouseup", 1)

    run(reader, "VALUES ('a', 'b', 'c'), ('d', 'e', 'f'), ('g', 'h', 'i')")
    desktop.click((320, 102), times=2)
    until("the word", lambda: reader.call("editor_current_query")["selection"] == "VALUES")
    # The header's first rule is the first column's edge. Once dragged, that column is all that lies left of x = 700.
    edge = until("the header", lambda: next((x for x in range(300, 500) if desktop.pixel((x, 424)) == "d9dce3"), None))
    drag((edge, 424), (700, 424))
    drag((650, 478), (730, 504))
    until("the cells", lambda: desktop.key("ctrl+c") or desktop.clipboard() == "d\te\ng\th\n")


def test_history_and_a_suggested_fix_open_in_the_editor(reader, desktop, database):
    run(reader, duplicate := "CREATE INDEX twin ON orders (customer_id)")
    run(reader, "SELECT 1")
    until("the history", lambda: len(reader.ide.stored("history").get("entries", [])) == 2)
    desktop.key("ctrl+2")
    desktop.type("TWIN\n")
    wait_for_text(reader, duplicate)
    desktop.key("ctrl+3")
    until("a warning", lambda: bytes.fromhex("00548a") in desktop.region((280, 120), (30, 40)))
    desktop.key("Tab", "Return")
    until("the fix", lambda: reader.call("editor_current_query")["text"].startswith("DROP INDEX"))
    assert database.sql("SELECT count(*) FROM pg_indexes WHERE tablename = 'orders'") == "3"


def test_fetching_pauses_at_the_memory_limit_and_goes_on_when_asked(desktop, profile, database, configure):
    configure("settings", result_memory_mib=1)
    with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
        agent.answered("read-only", "connection_current")
        ide.write(sql := "SELECT repeat('x', 1000) FROM generate_series(1, 1700)")
        desktop.key("ctrl+Return")
        until("the yellow bar", lambda: desktop.pixel((900, 736)).startswith("f0e"))
        paused = agent.call("result_last_get")
        assert not paused["fetch_complete"] and 0 < paused["rows_fetched"] < 1700
        desktop.key("ctrl+m")
        assert result_of(agent, sql)["rows_fetched"] == 1700


def test_a_file_keeps_its_bom_and_line_ends_and_unsaved_text_survives_a_crash(desktop, profile, tmp_path):
    (path := tmp_path / "q.sql").write_bytes("\ufeffSELECT 'я';\r\n".encode())
    with Ide(desktop, profile) as ide:
        desktop.key("ctrl+o")
        ide.choose_file(path)
        until("the file's tab", lambda: "q.sql" in str(ide.stored("tabs")))
        desktop.key("ctrl+End")
        desktop.type("-- saved\n")
        desktop.key("ctrl+s")
        until("the save", lambda: path.read_bytes() == "\ufeffSELECT 'я';\r\n-- saved\r\n".encode())
        desktop.type("-- not yet")
        until("the tabs to be kept", lambda: "-- not yet" in str(ide.stored("tabs")))
        ide.process.kill()
    with Ide(desktop, profile) as ide:
        until("the tabs to be back", lambda: desktop.key("ctrl+a", "ctrl+c") or "not yet" in desktop.clipboard())
        desktop.key("ctrl+s")
        until("the save", lambda: path.read_bytes() == "\ufeffSELECT 'я';\r\n-- saved\r\n-- not yet".encode())
        desktop.key("ctrl+q")
        assert until("the exit", lambda: ide.process.poll() is not None) and ide.process.returncode == 0


def test_a_password_is_asked_for_without_a_keyring_and_never_reaches_the_disk(desktop, profile, database):
    rules = database.sql("SHOW hba_file")
    database.sql("CREATE ROLE ann LOGIN PASSWORD 'hunter-2'")
    with open(rules, "r+") as file:
        known = file.read()
        file.seek(0)
        file.write(f"host all ann 127.0.0.1/32 scram-sha-256\n{known}")
    database.sql("SELECT pg_reload_conf()")
    url = database.url.replace("postgres@", "ann@")
    until("the new rule", lambda: subprocess.run([BIN / "psql", "-wlq", url], capture_output=True).returncode)

    def is_connected():
        return desktop.pixel((20, 786)) == "14703e"

    with Ide(desktop, profile) as ide:
        desktop.key("ctrl+n")
        desktop.paste(url.replace("ann@", "ann:hunter-2@"))
        desktop.type("Ann's shop\n")
        until("the connection", is_connected)
        until("it to be remembered", lambda: ide.stored("tabs").get("open") == [{"name": "Ann's shop"}])
    with Ide(desktop, profile) as ide:
        until("the prompt", lambda: is_dimmed(desktop))
        desktop.type("hunter-2\n")
        until("the connection", is_connected)
    assert not [path for path in profile.rglob("*") if path.is_file() and b"hunter-2" in path.read_bytes()]


def test_production_is_red_and_asks_the_person_too(desktop, profile, database, configure):
    configure("connections", connections=[{"name": "live", "connection": database.url, "environment": "prod"}])
    with Ide(desktop, profile, "live") as ide:
        until("the red bar", lambda: desktop.pixel((900, 20)) == RED)
        ide.write("UPDATE products SET stock = stock + 1")
        for keys, rows in [(["Return"], None), (["shift+Tab", "Return"], 60)]:
            desktop.key("ctrl+Return")
            until("the question", lambda: is_dimmed(desktop))
            desktop.wait_until_still((210, 0), (860, 700), 1.0)
            desktop.key(*keys)
            until(
                "the end",
                lambda rows=rows: [it.get("rows") for it in ide.stored("history").get("entries", [])] == [rows],
            )
        assert database.sql(STOCK) == "1"


def test_a_read_only_connection_holds_for_the_person_and_for_agents(desktop, profile, database, configure):
    configure("connections", connections=[{"name": "copy", "connection": database.url, "read_only": True}])
    with Ide(desktop, profile, "copy") as ide, Agent(ide) as agent:
        agent.answered("confirm-each", "connection_current")
        assert run(agent, RESTOCK)["failure"]["sqlstate"] == "25006"
        assert agent.call("db_query_write", sql=RESTOCK)["error"] == "refused"
    assert database.sql(STOCK) == "0"


def test_the_agents_screen_opens_logged_sql_copies_a_configuration_and_revokes(reader, desktop, profile):
    reader.ide.write("-- mine")
    reader.call("editor_propose", sql="SELECT 'proposed'")
    reader.call("db_query_readonly", sql="SELECT 'needle'")
    wait_for_text(reader, "-- mine")
    desktop.key("ctrl+4")
    desktop.type("needle")
    until("the logged call", lambda: bytes.fromhex("3e7014") in desktop.region((340, 300), (90, 90)))
    desktop.key("Return")
    wait_for_text(reader, "SELECT 'needle'")
    until("the agent's tabs", lambda: json.dumps(reader.ide.stored("tabs")).count("test-agent") == 2)

    desktop.key("ctrl+4")
    desktop.click((330, 234))
    until("the configuration", lambda: str(profile) in desktop.clipboard() and "--mcp-stdio" in desktop.clipboard())
    desktop.click((1205, 158))
    until("the grant to end", lambda: bytes.fromhex("3e7014") not in desktop.region((380, 148), (150, 20)))
    assert reader.answered("deny", "schema_list")["error"] == "denied"


def test_closing_the_window_asks_before_it_rolls_back_a_transaction(ide, desktop, database):
    ide.write(f"BEGIN; {RESTOCK}")
    desktop.key("ctrl+shift+Return")
    until("the transaction's bar", lambda: desktop.pixel((900, 358)).startswith("f0e"))
    desktop.key("alt+F4")
    until("the question", lambda: is_dimmed(desktop))
    desktop.key("shift+Tab", "Return")
    assert ide.process.wait(PATIENCE) == 0
    assert database.sql(STOCK) == "0" and not (ide.profile / "mcp.sock").exists()
