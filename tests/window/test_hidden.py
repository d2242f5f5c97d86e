"""Hiding a column in the real window."""

import json

from desktop import until


def test_a_suggestion_hides_a_column_from_agents_and_is_stored(ide, agent, desktop, database):
    query = "SELECT * FROM customers WHERE id = 1"
    email = database.sql("SELECT email FROM customers WHERE id = 1")
    assert email in agent.answered("read-only", "db_query_readonly", sql=query)["rows"][0]

    desktop.key("ctrl+7")
    desktop.wait_until_still((250, 100), (1000, 600), 1.0)
    desktop.key("ctrl+shift+p")
    desktop.type("Hide all suggested\n")
    until("the hiding", lambda: "hidden" in agent.call("db_query_readonly", sql=query))
    result = agent.call("db_query_readonly", sql=query)
    assert "public.customers.email" in result["hidden"]
    assert email not in json.dumps(result)
    assert agent.call("db_query_readonly", sql="SELECT upper(email) FROM customers")["error"] == "withheld"
    assert "public.customers.email" in json.loads((ide.profile / "hidden.json").read_text())["connections"][0]["hide"]
