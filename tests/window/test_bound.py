"""What the real window lets one key commit."""

import random

from desktop import PATIENCE, until
from ide import BLUE, Agent, Ide

RESTOCK = "UPDATE products SET stock = stock + 1 WHERE id = 1"
TRUST_BUTTON, REVOKE_TRUST = (930, 588), (1208, 240)
TABLES = ("parent", "child", "log")
FORMS = [
    "{}",
    "WITH changed AS ({} RETURNING 1) SELECT count(*) FROM changed",
    "SELECT work()",
    "UPDATE lever SET id = 1 WHERE id = 1",
]


def schema(dice, statement):
    layout = dice.choice(
        ["", "PARTITION BY HASH (id); CREATE TABLE part PARTITION OF child FOR VALUES WITH (MODULUS 1, REMAINDER 0)"]
    )
    audit = dice.choice(["", "CREATE TRIGGER a AFTER UPDATE OR DELETE ON parent FOR EACH ROW EXECUTE FUNCTION audit()"])
    return f"""SET client_min_messages = warning; DROP SCHEMA public CASCADE; CREATE SCHEMA public;
        CREATE TABLE parent (id int PRIMARY KEY, v int); INSERT INTO parent SELECT generate_series(1, 40), 0;
        CREATE TABLE child (id int, parent int REFERENCES parent ON DELETE CASCADE) {layout};
        INSERT INTO child SELECT n, n FROM generate_series(1, 40) n;
        CREATE TABLE log (id serial); CREATE TABLE lever AS SELECT 1 AS id;
        CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN INSERT INTO log DEFAULT VALUES; RETURN NULL; END';
        CREATE FUNCTION work() RETURNS void LANGUAGE sql AS '{statement}';
        CREATE FUNCTION pull() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM work(); RETURN NULL; END';
        CREATE TRIGGER pull AFTER UPDATE ON lever EXECUTE FUNCTION pull(); {audit}"""


def versions(database):
    return {table: set(database.sql(f"SELECT id, xmin FROM {table}").split()) for table in TABLES}


def press_one_key(ide, call):
    """Alt+1 until it is taken. A dialog that wants more is denied."""

    def wants_a_name():
        return ide.desktop.pixel((445, 676)) == "ffffff" and ide.desktop.pixel((240, 676)) not in (BLUE, "ffffff")

    # The window without a dialog has the same two colours there.
    until("the dialog", lambda: call.done() or ide.desktop.pixel((5, 700)).startswith("9"))
    until("the key to count", lambda: ide.desktop.key("alt+1") or call.done() or wants_a_name())
    if not call.done():
        ide.desktop.key("Escape")
    result = call.result(PATIENCE)
    until("the dialog to close", lambda: not ide.is_asking())
    return result


def test_one_key_commits_ordinary_writes_of_each_form_and_never_a_whole_table(ide, agent, database):
    dice, errors = random.Random(99), []
    for form in FORMS:
        for size in ("ordinary", "whole", "grown"):
            action = (
                "DELETE FROM parent"
                if size == "grown"
                else dice.choice(["DELETE FROM parent", "UPDATE parent SET v = 1"])
            )
            statement = f"{action} WHERE {'id > 0' if size == 'whole' else f'id <= {dice.randint(1, 3)}'}"
            database.sql(schema(dice, statement))
            call = agent.start("db_query_write", sql=form.format(statement))
            if size == "grown":
                ide.wait_for_preview()
                database.sql("UPDATE child SET parent = 1")
            before = versions(database)
            result = press_one_key(ide, call)
            errors.append(result.get("error"))
            assert errors[-1] in ([None] if size == "ordinary" else ["denied", "impact_changed"]), (form, result)
            assert (versions(database) != before) == (size == "ordinary"), (form, statement)
    assert set(errors) == {None, "denied", "impact_changed"}


def test_a_prompt_waits_for_the_sentence_and_can_be_set_aside(ide, agent, desktop, database):
    sentence = "SELECT stock AS before_the_agent_gets_its_way FROM products WHERE id = 1"
    desktop.type(sentence[:3])
    call = agent.start("db_query_write", sql=RESTOCK)
    desktop.run("xdotool", "type", "--delay", 60, "--", sentence[3:])
    ide.button("once")
    desktop.key("F8")
    until("the dialog to step aside", lambda: "An agent is waiting" in ide.title())
    desktop.key("alt+1", "ctrl+Return")
    assert until("the checking query", lambda: ide.stored("history"))["entries"][0]["sql"] == sentence
    assert not call.done()
    desktop.key("F8")
    ide.answer("once")
    assert call.result(PATIENCE)["rows_affected"] == 1


def test_a_trusted_function_is_kept_listed_and_revoked(desktop, profile, database):
    database.sql(
        "CREATE FUNCTION size_of(name text) RETURNS bigint LANGUAGE plpgsql AS"
        " $$ DECLARE n bigint; BEGIN EXECUTE 'SELECT count(*) FROM ' || name INTO n; RETURN n; END $$"
    )
    read = {"sql": "SELECT size_of('orders')"}
    with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
        agent.answered("read-only", "connection_current")
        call = agent.start("db_query_readonly", **read)
        ide.button("once")
        desktop.key("alt+4")
        assert call.result(PATIENCE)["rows"] == [["2000"]]
        assert until("the file", lambda: ide.stored("trust"))["functions"][0]["function"] == "public.size_of(text)"
    with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
        agent.answered("read-only", "connection_current")
        assert agent.call("db_query_readonly", **read)["rows"] == [["2000"]]
        desktop.key("ctrl+4")
        until("the revocation", lambda: desktop.click(REVOKE_TRUST) or not ide.stored("trust")["functions"])
        call = agent.start("db_query_readonly", **read)
        ide.button("once")
        desktop.click(TRUST_BUTTON)
        assert call.result(PATIENCE)["rows"] == [["2000"]]
        assert [line["event"] for line in ide.log() if "function" in line] == ["trust", "distrust", "trust"]
