"""Scripts that fail, files that change, disks that fill and servers that stop, in the real window."""

import os
import resource
import signal
import subprocess
from pathlib import Path

from cluster import BIN
from desktop import PATIENCE, Desktop, Point, until
from ide import BINARY, Ide
from test_ide import is_dimmed

CONTINUE: Point = (350, 356)
HEALTH_CANCEL: Point = (718, 490)
IMPORT_BUTTON: Point = (801, 263)


def holds(desktop: Desktop, text: str) -> None:
    until(f"the editor to hold {text!r}", lambda: desktop.key("ctrl+a", "ctrl+c") or desktop.clipboard() == text)


def has_stopped(desktop: Desktop) -> bool:
    return any(desktop.pixel((1275, y)).startswith("f0e") for y in (330, 374))


def open_file(ide: Ide, path: Path) -> None:
    ide.desktop.key("ctrl+o")
    ide.choose_file(path)
    until("the file's tab", lambda: path.name in str(ide.stored("tabs")))


def test_a_dump_that_fails_half_way_is_mended_at_its_line_and_continued(ide, desktop, database, tmp_path):
    database.sql("CREATE TABLE a AS SELECT 'it''s;' AS x; CREATE TABLE b AS SELECT 2 AS y")
    subprocess.run([BIN / "pg_dump", "-t", "a", "-t", "b", "-f", path := tmp_path / "d.sql", database.url], check=True)
    database.sql("DROP TABLE a; TRUNCATE b")
    open_file(ide, path)
    desktop.key("ctrl+shift+Return")
    until("the script to stop", lambda: has_stopped(desktop))
    desktop.key(*["Right"] * len("CREATE TABLE "))
    desktop.type("IF NOT EXISTS ")
    desktop.click(CONTINUE)
    until("the rows", lambda: database.sql("TABLE a; TABLE b") == "it's;\n2")


def test_a_failed_transaction_is_run_again_from_its_start(ide, desktop, database):
    desktop.paste("CREATE TABLE n AS SELECT 1 AS a\n;\nBEGIN; INSERT INTO n VALUES (2);\nTABLE later; COMMIT")
    desktop.key("ctrl+shift+Return")
    until("the script to stop", lambda: has_stopped(desktop))
    database.sql("CREATE TABLE later ()")
    desktop.key("F9")
    until("the commit", lambda: database.sql("TABLE n") == "1\n2")


def test_a_file_that_changes_on_disk_is_reloaded_or_asked_about(desktop, profile, tmp_path):
    def change_both(theirs: str) -> None:
        desktop.key("ctrl+End")
        desktop.type("-- mine")
        until("the typing", lambda: ide.stored("tabs")["tabs"][-1]["modified"])
        path.write_text(theirs)
        desktop.key("ctrl+s")
        until("the question", lambda: is_dimmed(desktop))

    (path := tmp_path / "q.sql").write_bytes(b"one\r")
    with Ide(desktop, profile) as ide:
        open_file(ide, path)
        holds(desktop, "one\n")
        path.write_text("two\n")
        holds(desktop, "two\n")
        change_both("three\n")
        desktop.key("Tab", "Return")
        holds(desktop, "three\n")
        until("the reload", lambda: not ide.stored("tabs")["tabs"][-1]["modified"])
        change_both("four\n")
        desktop.key("Return", "ctrl+s")
        until("the question", lambda: is_dimmed(desktop))
        assert path.read_text() == "four\n"
        desktop.key("shift+Tab", "Return")
        until("the save", lambda: path.read_text() == "three\n-- mine")


def test_text_outlasts_a_full_disk_and_a_second_window(desktop, profile, tmp_path):
    # With this signal ignored, a write past the limit on a file's size fails as on a full disk.
    (launcher := tmp_path / "ide99").write_text(f"#!/bin/sh\ntrap '' XFSZ\nexec '{BINARY}' \"$@\"\n")
    launcher.chmod(0o700)
    with Ide(desktop, profile, binary=launcher) as first:
        with Ide(desktop, profile) as second:
            until("the title", lambda: "second window" in second.title())
            desktop.type("-- second")
            desktop.key("ctrl+q")
            assert second.process.wait(PATIENCE) == 0
        first.wait_for_keyboard()
        resource.prlimit(first.process.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
        desktop.type("-- first")
        desktop.key("ctrl+q")
        until("the question", lambda: is_dimmed(desktop))
        resource.prlimit(first.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        desktop.key("Return", "ctrl+q")
        assert first.process.wait(PATIENCE) == 0
    with Ide(desktop, profile):
        holds(desktop, "-- first")
        desktop.key("ctrl+Tab")
        holds(desktop, "-- second")


def test_health_is_cancelled_while_its_backend_is_stopped_and_then_works(ide, desktop, database):
    tree = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'ide99'"
    until("the tree", lambda: bytes.fromhex("cc5822") in desktop.region((40, 200), (24, 150)))
    os.kill(pid := int(until("one backend", lambda: (it := database.sql(tree)).isdigit() and it)), signal.SIGSTOP)
    try:
        desktop.key("ctrl+3")
        until("the button", lambda: bytes.fromhex("e3dcd9") in desktop.region(HEALTH_CANCEL, (10, 4)))
        desktop.click((HEALTH_CANCEL[0] + 40, HEALTH_CANCEL[1]))
        desktop.key("F5")
        until("a check", lambda: bytes.fromhex("3e7014") in desktop.region((280, 120), (30, 600)))
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_service_and_a_pgpass_entry_are_imported_without_their_passwords(desktop, profile, database, cluster):
    home, name = Path(desktop.env["HOME"]), database.url.rsplit("/", 1)[1]
    service = (
        f"\ufeff# Work\r\n[work]\r\nhost=127.0.0.1\r\nport={cluster.port}\r\nuser=postgres\r\npassword=hunter-2\r\n"
    )
    (home / ".pg_service.conf").write_text(service)
    (home / ".pgpass").write_text(f"127.0.0.1:{cluster.port}:{name}:postgres:hunter-2\n")
    (home / ".pgpass").chmod(0o600)
    with Ide(desktop, profile) as ide:
        for count, keys in enumerate([["Return"], ["Down", "Return"]], 1):
            desktop.key("ctrl+n", *["shift+Tab"] * 3, "Return")
            until("the list", lambda: desktop.pixel(IMPORT_BUTTON) == "2f66de")
            desktop.key(*keys, "Return")
            until("the save", lambda count=count: len(ide.stored("connections").get("connections", [])) == count)
            until("the connection", lambda: not is_dimmed(desktop) and desktop.pixel((20, 786)) == "14703e")
        saved = [it["connection"] for it in ide.stored("connections")["connections"]]
    assert saved == ["service=work", f"host=127.0.0.1 port={cluster.port} dbname={name} user=postgres"]
