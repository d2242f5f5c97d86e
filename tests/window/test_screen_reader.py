"""The window as AT-SPI gives it."""

import pytest
from desktop import PATIENCE, until
from ide import Agent, Ide
from screen_reader import screen_reader


@pytest.fixture(scope="module")
def screen():
    with screen_reader() as screen:
        yield screen


@pytest.fixture(scope="module")
def desktop(screen):
    return screen.desktop


def test_the_editor_the_tree_and_the_grid_are_read_and_the_focus_is_followed(ide, desktop, screen):
    screen.find("list item", "products")
    ide.write(sql := "SELECT 'one' AS word, 2 AS number")
    desktop.key("Left", "ctrl+Return")
    screen.find("column header", "word")
    editor = screen.find("entry", state="focused")
    assert (editor["text"], editor["caret"]) == (sql, len(sql) - 1)
    desktop.key("F6", "Right")
    assert screen.find("table cell", state="focused")["name"] == "2"
    assert screen.find("push button", "Run")["actions"] == 0
    screen.ask_to_click("Agents")
    screen.find("label", "No agent")


def test_a_program_can_read_the_dialog_and_deny_but_not_approve(ide, agent, desktop, screen, database):
    sql = "UPDATE products SET stock = 7 WHERE id = 1"
    call = agent.start("db_query_write", sql=sql)
    at = ide.button("once")
    screen.find("label", sql)
    allows = [node for node in screen.nodes() if node["role"] == "push button" and node["name"].startswith("Allow")]
    assert [node["actions"] for node in allows] == [0, 0, 0]
    assert all(abs(ours - theirs) < 10 for ours, theirs in zip(at, allows[0]["at"], strict=True))
    for node in allows:
        screen.ask_to_click(node["name"])
    screen.ask_to_click("Deny")
    assert call.result(PATIENCE)["error"] == "denied"
    assert database.sql("SELECT stock FROM products WHERE id = 1") == "0"


def test_staging_and_production_stay_apart_for_the_person_and_for_an_agent(
    desktop, screen, profile, configure, cluster, database
):
    cluster.sql("CREATE DATABASE live TEMPLATE shop")
    live = database.url.rsplit("/", 1)[0] + "/live"
    saved = [
        {"name": "staging", "connection": database.url, "environment": "stage"},
        {"name": "live", "connection": live, "environment": "prod"},
        {"name": "private", "connection": live, "closed_to_agents": True},
    ]
    configure("connections", connections=saved)
    stock = "SELECT stock FROM products WHERE id = 1"
    with Ide(desktop, profile, "staging", "live", "private") as ide, Agent(ide) as agent:
        current = agent.answered("confirm-each", "connection_current")
        assert [(it["name"], it["active"]) for it in current["connections"]] == [("staging", True), ("live", False)]
        assert agent.call("schema_list", connection="private")["error"] == "invalid_arguments"

        ide.write("UPDATE products SET stock = 5 WHERE id = 1")
        desktop.click(screen.find("list item", "live")["at"])
        until("the other connection", lambda: ide.title().startswith("live"))
        # The grant was for staging, so the call that follows the click asks.
        assert agent.answered("deny", "db_query_readonly", sql=stock)["error"] == "denied"
        assert agent.call("db_query_readonly", sql=stock, connection="staging")["rows"] == [["0"]]

        desktop.key("ctrl+shift+p")
        desktop.type("previous tab\n")
        until("the first connection", lambda: ide.title().startswith("staging"))
        desktop.key("ctrl+Return")
        until("the update", lambda: database.sql(stock) == "5")
        assert agent.answered("read-only", "db_query_readonly", sql=stock, connection="live")["rows"] == [["0"]]
        assert agent.call("editor_current_query", connection="live")["text"] == ""
        logged = [it["connection"] for it in ide.log() if it.get("tool") == "db_query_readonly" and "connection" in it]
        assert list(dict.fromkeys(logged)) == ["live", "staging"]
