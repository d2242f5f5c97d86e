"""A table's data in the real window, by keyboard and by mouse, with awkward names and types."""

import csv

import pytest
from desktop import until

TABLES = r"""
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE TABLE "Zone ""A" (a int, "b b" text, PRIMARY KEY (a, "b b"));
CREATE TABLE "zz Rows" ("имя" text, mood mood, doc json, data bytea, a int, "b b" text, id serial PRIMARY KEY,
                        FOREIGN KEY (a, "b b") REFERENCES "Zone ""A");
INSERT INTO "Zone ""A" VALUES (1, 'it''s');
INSERT INTO "zz Rows" SELECT 'n' || n, 'sad', '{"z": 1e400, "a": [1]}', '\x00ff', 1, 'it''s'
FROM generate_series(1, 1200) n;
"""
FIRST = 'SELECT "имя", mood, doc, data FROM "zz Rows" WHERE id = 1'
FIRST_CELL, SECOND_CELL, FIRST_HEADER = (330, 167), (330, 193), (330, 139)


def shown(reader, holds):
    """What the agent sees of the rows, once `holds` is true of it."""
    return until("the rows", lambda: "selected" in (seen := reader.call("result_last_get")) and holds(seen) and seen)


def wait_for_dialog(ide):
    until("the dialog", lambda: ide.desktop.pixel((5, 700)).startswith("9"))
    ide.desktop.wait_until_still((280, 90), (720, 500), 0.5)


def submit(ide):
    ide.command("Submit changes")
    wait_for_dialog(ide)
    ide.desktop.key("ctrl+Return")


@pytest.fixture
def rows(reader, desktop, database):
    """The agent, with the table open."""
    database.sql(TABLES)
    desktop.key("F5", "ctrl+p")
    desktop.type("zz r")
    until("the table", lambda: desktop.key("Return") or "zz Rows" in reader.call("editor_current_query")["text"])
    shown(reader, lambda seen: seen["rows_fetched"] == 500)
    return reader


def test_the_wheel_pages_the_server_sorts_and_filters_and_the_agent_sees_the_selection(rows, desktop):
    wheel = (FIRST_CELL, "click", "--repeat", 40, "--delay", 1, 5)
    until("all pages", lambda: desktop.mouse(*wheel) or rows.call("result_last_get")["fetch_complete"])
    desktop.click(FIRST_HEADER)
    shown(rows, lambda seen: seen["rows"][1][0] == "n10")
    desktop.click(FIRST_HEADER)
    shown(rows, lambda seen: seen["rows"][0][0] == "n999")
    desktop.key("ctrl+l")
    desktop.type("mo\t = 'sad' AND id < 4\n")
    shown(rows, lambda seen: seen["rows_fetched"] == 3)
    desktop.key("Down", "Down", "shift+Down")
    selected = shown(rows, lambda seen: seen["selected"]["row_count"] == 2)["selected"]
    assert (selected["offset"], [row[0] for row in selected["rows"]]) == (1, ["n2", "n1"])
    expected = 'SELECT *\nFROM public."zz Rows"\nWHERE mood = \'sad\' AND id < 4\nORDER BY "имя" DESC, id DESC'
    assert rows.call("editor_current_query")["text"] == expected

    desktop.key("F12")
    assert shown(rows, lambda seen: "Zone" in seen["sql"])["rows"] == [["1", "it's"]]
    desktop.key("shift+F12")
    shown(rows, lambda seen: seen["rows_fetched"] == 500)
    desktop.key("alt+Left", "alt+Left")
    shown(rows, lambda seen: seen["sql"] == expected)


def test_edits_are_hidden_from_the_agent_until_submitted_and_can_be_undone(rows, ide, desktop, database, tmp_path):
    before = database.sql(FIRST)
    desktop.click(FIRST_CELL, times=2)
    desktop.paste("Ёж's")
    desktop.key("Tab", "F2")
    desktop.type("glad\n")
    desktop.key("Right", "shift+F2", "ctrl+a")
    desktop.type('{"z": 1e400,}\n')
    desktop.key("BackSpace", "BackSpace")
    desktop.type("}\n")
    desktop.key("Right")
    (path := tmp_path / "value.bin").write_bytes(b"\x01\x02")
    ide.command("Load the value from a file")
    ide.choose_file(path)
    desktop.click(SECOND_CELL)
    desktop.key("Delete")
    assert [row[0] for row in shown(rows, lambda seen: seen["selected"]["offset"] == 1)["rows"][:2]] == ["n1", "n2"]
    submit(ide)
    shown(rows, lambda seen: [row[0] for row in seen["rows"][:2]] == ["Ёж's", "n3"])
    assert database.sql(FIRST) == 'Ёж\'s|glad|{"z": 1e400}|\\x0102'

    ide.command("Undo last write")
    wait_for_dialog(ide)
    until("the undo", lambda: desktop.key("ctrl+Return") or database.sql(FIRST) == before)
    assert database.sql('SELECT count(*) FROM "zz Rows"') == "1200"


def test_a_query_result_takes_a_pasted_block_and_a_conflict_writes_nothing(ide, reader, desktop, database):
    stock = "SELECT string_agg(stock::text, ' ' ORDER BY id) FROM products WHERE id < 3"
    ide.write("SELECT stock AS s, name, id FROM products WHERE id < 3 ORDER BY id")
    desktop.key("ctrl+Return")
    until("the rows", lambda: reader.call("result_last_get").get("fetch_complete"))
    ide.command("Focus results")
    desktop.wait_until_still((260, 380), (1000, 200), 0.5)
    desktop.paste("11\tone\n22\ttwo\n")
    database.sql("UPDATE products SET name = 'theirs' WHERE id = 2")
    before = database.sql(stock)
    submit(ide)
    until("the dialog to close", lambda: not desktop.pixel((5, 700)).startswith("9"))
    assert database.sql(stock) == before
    submit(ide)
    until("the second submit", lambda: database.sql(stock) == "11 22")


def test_a_whole_table_goes_out_and_comes_back_by_csv_and_by_dump(rows, ide, desktop, database, tmp_path):
    ide.command("Export as CSV with exact values")
    ide.choose_file(exported := tmp_path / "again.csv")
    until("the export", exported.exists)
    with exported.open(newline="") as file:
        assert sum(1 for _ in csv.reader(file)) == 1201
    ide.command("Import a CSV file")
    ide.choose_file(exported)
    wait_for_dialog(ide)
    desktop.key("ctrl+Return")
    shown(rows, lambda seen: "again" in seen["sql"])
    assert database.sql('SELECT count(*), max("b b"), sum(id) FROM again') == "1200|it's|720600"

    ide.command("Dump the selected table")
    ide.choose_file(dump := tmp_path / "rows.dump")
    until("the dump", lambda: dump.exists() and not desktop.pixel((5, 700)).startswith("9"))
    database.sql('DROP TABLE "zz Rows"')
    ide.command("Restore a dump")
    ide.choose_file(dump)
    wait_for_dialog(ide)
    desktop.key("ctrl+Return")
    until("the restore", lambda: database.sql("SELECT to_regclass('\"zz Rows\"')"))
    assert database.sql('SELECT count(*) FROM "zz Rows"') == "1200"
