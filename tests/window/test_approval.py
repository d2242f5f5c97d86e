"""An agent works on a real database through the real window."""

import json
import subprocess

import pytest
from desktop import PATIENCE, until
from ide import BINARY, Agent, Ide

STOCK = "SELECT stock FROM products WHERE id = 1"
RESTOCK = "UPDATE products SET stock = stock + 1 WHERE id = 1"
HAS_BACKUP = "SELECT to_regclass('orders_backup_2023') IS NOT NULL"
NOTE_FIELD = (900, 624)


def decisions(ide):
    return [(line["tool"], line["decision"], line["decided_by"]) for line in ide.log() if line["event"] == "decision"]


def test_the_first_read_asks_and_after_a_grant_the_agent_sees_the_persons_work(ide, agent, desktop):
    ide.write("SELECT 6 * 7 AS answer")
    desktop.key("ctrl+Return")
    until("the run", lambda: ide.stored("history"))
    assert agent.answered("once", "editor_current_query")["statement"] == "SELECT 6 * 7 AS answer"
    assert agent.answered("deny", "result_last_get", mouse=True)["error"] == "denied"
    assert agent.answered("read-only", "result_last_get", mouse=True)["rows"] == [["42"]]
    assert agent.call("db_query_readonly", sql="SELECT count(*) FROM orders")["rows"] == [["2000"]]
    assert "customer_id" in str(agent.call("schema_describe", table="orders"))
    assert decisions(ide) == [
        ("editor_current_query", "allow", "person"),
        ("result_last_get", "deny", "person"),
        ("result_last_get", "allow", "person"),
        ("db_query_readonly", "allow", "grant"),
        ("schema_describe", "allow", "grant"),
    ]


@pytest.mark.parametrize("mouse", [False, True], ids=["keys", "mouse"])
def test_a_write_asks_again_after_each_of_the_four_buttons(ide, agent, database, mouse):
    steps = [("once", 1), ("deny", 1), ("read-only", 1), ("confirm-each", 2), ("deny", 2)]
    for answer, stock in steps:
        result = agent.answered(answer, "db_query_write", sql=RESTOCK, mouse=mouse)
        assert result.get("error") == (None if answer in ("once", "confirm-each") else "denied")
        assert database.sql(STOCK) == str(stock)
    assert [decision for _, decision, _ in decisions(ide)] == ["allow", "deny", "deny", "allow", "deny"]
    outcomes = [line for line in ide.log() if line["event"] == "outcome"]
    assert [(line["rows_previewed"], line["rows_affected"]) for line in outcomes] == [(1, 1), (1, 1)]
    subprocess.run([BINARY, "--profile", ide.profile, "audit", "verify"], check=True, capture_output=True)


def test_enter_approves_nothing_and_a_denial_carries_its_note(ide, agent, desktop, database):
    call = agent.start("db_query_write", sql=RESTOCK)
    ide.button("once")
    assert ide.is_asking() and "ide99" in ide.title()
    desktop.key("Return", "KP_Enter", "ctrl+Return")
    desktop.click(NOTE_FIELD)
    desktop.type("use product 2\n")
    ide.answer("deny")
    assert "Note: use product 2" in call.result(PATIENCE)["message"]
    assert database.sql(STOCK) == "0"


def test_a_drop_needs_its_name(ide, agent, desktop, database):
    call = agent.start("db_drop", kind="table", name="orders_backup_2023")
    until("the dialog", ide.is_asking)
    desktop.type("orders_backup_2023")
    allow = ide.button("once")
    desktop.key("BackSpace", "alt+1", "alt+3")
    desktop.click(allow)
    desktop.key("Escape")
    assert call.result(PATIENCE)["error"] == "denied"
    assert database.sql(HAS_BACKUP) == "t"

    until("the dialog to close", lambda: not ide.is_asking())
    call = agent.start("db_drop", kind="table", name="orders_backup_2023")
    until("the dialog", ide.is_asking)
    desktop.type("public.orders_backup_2023\n")
    ide.answer("once")
    assert "error" not in call.result(PATIENCE)
    assert database.sql(HAS_BACKUP) == "f"


def test_an_approval_after_the_client_has_gone_runs_nothing(ide, desktop, database):
    with Agent(ide) as first:
        call = first.start("db_query_write", sql=RESTOCK)
        desktop.mouse(ide.button("once"), "mousedown", 1)
        call.cancel()
    until("the dialog to close", lambda: not ide.is_asking())
    desktop.key("alt+1")
    with Agent(ide) as second:
        call = second.start("db_query_write", sql=RESTOCK)
        # The press began on the first prompt, so its release must not answer this one.
        desktop.mouse(ide.button("once"), "mouseup", 1)
        ide.answer("deny")
        assert call.result(PATIENCE)["error"] == "denied"
    assert database.sql(STOCK) == "0"
    assert decisions(ide) == [("db_query_write", "deny", "client"), ("db_query_write", "deny", "person")]


def test_more_rows_than_previewed_roll_back_unless_the_limit_is_raised(ide, agent, desktop, database):
    limit_field, shield = (515, 624), ((234, 616), (16, 16))
    for raised, expected in [(None, "impact_changed"), ("10", None)]:
        database.sql("UPDATE products SET category = CASE WHEN id <= 2 THEN 'sale' ELSE 'home' END")
        call = agent.start("db_query_write", sql="UPDATE products SET price = 1 WHERE category = 'sale'")
        ide.button("once")
        until("the green shield of a limit", lambda: bytes.fromhex("3e7014") in desktop.region(*shield))
        database.sql("UPDATE products SET category = 'sale' WHERE id = 3")
        if raised:
            desktop.click(limit_field)
            desktop.type(raised)
        ide.answer("once")
        assert call.result(PATIENCE).get("error") == expected
        assert database.sql("SELECT count(*) FROM products WHERE price = 1") == ("3" if raised else "0")


def test_a_timed_out_dialog_cannot_approve_until_the_call_returns(desktop, profile, database, configure):
    configure("settings", approval_wait_ms=3000)
    drop = {"kind": "table", "name": "orders_backup_2023"}
    with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
        until("a dialog that outlives its call", lambda: agent.call("db_drop", **drop) and ide.is_asking())
        desktop.type("orders_backup_2023")
        desktop.key("alt+1")
        assert ide.is_asking() and database.sql(HAS_BACKUP) == "t"

        def repeat_and_approve():
            call = agent.start("db_drop", **drop)
            until("the call's end", lambda: desktop.key("alt+1") or call.done())
            return "error" not in call.result()

        until("the drop, with the name typed earlier", repeat_and_approve)
    assert database.sql(HAS_BACKUP) == "f"
    assert decisions(ide)[0] == ("db_drop", "deny", "timeout")


def test_one_key_dismisses_a_flood(ide, agent, desktop):
    calls = [agent.start("schema_list", pattern=f"{n}%") for n in range(12)]
    # Calls are read in order, so once this one is turned down the others are all waiting.
    assert agent.call("db_query_readonly")["error"] == "invalid_arguments"
    until("the dialog", ide.is_asking)
    desktop.key("shift+Escape")
    assert {call.result(PATIENCE)["error"] for call in calls} == {"denied"}


def test_a_prompt_raises_the_window_and_leaves_the_keyboard_where_it_was(ide, agent, desktop, profile):
    def topmost():
        return str(int(desktop.run("xprop", "-root", "_NET_CLIENT_LIST_STACKING").split()[-1], 16))

    with Ide(desktop, profile) as second:
        until("the second window to say so", lambda: "second window" in second.title())
        assert topmost() == second.window
        # A window as large as the screen counts as full-screen, and nothing rises above that.
        desktop.run("xdotool", "windowsize", "--sync", second.window, 1100, 720)
        agent.start("health_status")
        until("the first window to rise", lambda: topmost() == ide.window)
        assert ide.is_asking() and second.has_keyboard() and not second.is_asking()
    with Agent(ide) as later:
        assert later.call("db_query_readonly")["error"] == "invalid_arguments"
    assert (profile / "mcp.sock").exists()


def test_without_a_log_agents_are_refused_and_the_person_works_on(desktop, profile, database):
    (profile / "mcp-audit.log").mkdir()
    with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
        assert agent.call("schema_list")["error"] == "audit_unavailable"
        until("the red banner", lambda: desktop.pixel((1270, 50)).startswith("f6e"))
        ide.write(RESTOCK)
        desktop.key("ctrl+Return")
        until("the person's write", lambda: database.sql(STOCK) == "1")


def test_the_demos_sample_agent_meets_all_three_tiers(desktop, profile):
    with Ide(desktop, profile, "--demo") as ide:
        until("the sample agent's button", lambda: desktop.pixel((1078, 22)) == "ffffff")
        desktop.click((1150, 22))
        for answer, decided in [("alt+3", 3), ("alt+1", 4), ("alt+1", 5)]:
            # The last dialog's button may still be lit, and a key that comes before the next is armed is ignored.
            ide.wait_for_preview()
            ide.button("once")
            desktop.key(answer)
            until("the next call", lambda decided=decided: len(decisions(ide)) == decided)
        until("the drop to be refused", lambda: desktop.key("Escape") or len(decisions(ide)) == 6)
        tiers = [(line["tier"], line["decision"]) for line in ide.log() if line["event"] == "decision"]
        assert tiers == [("read", "allow")] * 3 + [("write", "allow")] * 2 + [("dangerous", "deny")]
        kept = [json.loads(path.read_text())["recovery"] for path in sorted((profile / "undo").glob("*.json"))]
        assert ("restore" in kept[0], kept[1]) == (True, "undo")
        assert all(line["arguments"]["connection"] == line["connection"] for line in ide.log() if "arguments" in line)
    assert ide.process.returncode == 0
