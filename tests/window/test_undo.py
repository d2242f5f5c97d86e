"""Taking writes back in the real window."""

import json
import time

from desktop import PATIENCE, until
from ide import BLUE, Agent, Ide

ORDERS = """SELECT md5(string_agg(t, '' ORDER BY t)) FROM (
    SELECT o::text FROM orders o UNION ALL SELECT i::text FROM order_items i
) rows(t)"""
NOTICE_BUTTON = (1190, 736)


def kept(ide):
    return [json.loads(path.read_text()) for path in sorted((ide.profile / "undo").glob("*.json"))]


def is_dimmed(ide):
    return ide.desktop.pixel((5, 700)).startswith("9")


def confirm(ide):
    """Ctrl+Enter counts once the trial has ended."""
    done = sum(line["tool"] == "undo" and line["event"] == "outcome" for line in ide.log())

    def has_ended():
        return sum(line["tool"] == "undo" and line["event"] == "outcome" for line in ide.log()) > done

    until("the dialog", lambda: is_dimmed(ide))
    ide.desktop.wait_until_still((280, 90), (720, 500), 1.0)
    ide.desktop.key("ctrl+Return")
    until("the undo's end", has_ended)
    until("the dialog to close", lambda: not is_dimmed(ide))


def test_an_agents_delete_comes_back_with_its_cascades_by_key_and_goes_again_by_mouse(ide, agent, database):
    before = database.sql(ORDERS)
    assert agent.answered("once", "db_query_write", sql="DELETE FROM orders WHERE id = 7")["committed"]
    after = database.sql(ORDERS)
    assert len(kept(ide)[0]["sections"]) == 2
    ide.command("Undo last write")
    confirm(ide)
    assert database.sql(ORDERS) == before != after

    ide.desktop.wait_until_still((900, 700), (380, 70), 0.5)
    ide.desktop.click(NOTICE_BUTTON)
    until("the dialog", lambda: is_dimmed(ide))
    row = until("its button", lambda: next((y for y in range(200, 600, 4) if ide.desktop.pixel((970, y)) == BLUE), 0))
    ide.desktop.click((940, row + 8))
    until("the undo of the undo", lambda: database.sql(ORDERS) == after)


def test_a_restore_waits_to_be_chosen(ide, agent, database):
    total = "SELECT total FROM orders WHERE id = 1"
    before = database.sql(total)
    agent.answered("once", "db_query_write", sql="UPDATE orders SET total = 777 WHERE id = 1")
    ide.command("Undo last write")
    until("the dialog", lambda: is_dimmed(ide))
    ide.desktop.wait_until_still((280, 90), (720, 500), 1.0)
    ide.desktop.key("ctrl+Return")
    time.sleep(0.5)
    assert [line["event"] for line in ide.log() if line["tool"] == "undo"] == ["preview"]
    ide.desktop.key("shift+Tab", "space")
    confirm(ide)
    assert database.sql(total) == before


def test_the_persons_own_write_on_production_is_undone_after_a_kill(desktop, profile, database, configure):
    configure("connections", connections=[{"name": "live", "connection": database.url, "environment": "prod"}])
    before = database.sql(ORDERS)
    with Ide(desktop, profile, "live") as ide:
        ide.write("DELETE FROM orders WHERE id <= 3")
        desktop.key("ctrl+Return")
        until("the preview", lambda: desktop.pixel((5, 400)) != "f5f6f8")
        desktop.wait_until_still((210, 0), (860, 700), 1.0)
        desktop.key("ctrl+Return")
        until("the commit", lambda: database.sql(ORDERS) != before)
        ide.process.kill()
    with Ide(desktop, profile, "live") as ide, Agent(ide):
        until("its fate", lambda: kept(ide)[0]["fate"] == "committed")
        desktop.key("ctrl+5")
        desktop.wait_until_still((250, 100), (1000, 600), 0.5)
        desktop.key("Return")
        confirm(ide)
        assert database.sql(ORDERS) == before


def test_a_dropped_table_comes_back_from_its_script(ide, agent, desktop, database):
    rows = "SELECT count(*), md5(string_agg(t::text, '' ORDER BY t::text)) FROM orders_backup_2023 t"
    before = database.sql(rows)
    call = agent.start("db_drop", kind="table", name="orders_backup_2023")
    ide.wait_for_preview()
    desktop.type("orders_backup_2023")
    ide.answer("once")
    assert call.result(PATIENCE)["committed"]
    desktop.key("ctrl+5", "ctrl+shift+p")
    desktop.type("Copy the undo as SQL")
    desktop.key("Return")
    database.sql(until("the script", lambda: "COMMIT" in (script := desktop.clipboard()) and script))
    assert database.sql(rows) == before
