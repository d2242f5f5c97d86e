"""Layouts, dead keys and input methods. Keys are pressed by their codes, as a keyboard sends them."""

from contextlib import contextmanager

import pytest
from desktop import PATIENCE, Desktop, until
from ide import Agent, Ide

# X's code for each key, by what a US keyboard has in its place.
ROWS = {10: "1234567890-=", 24: "qwertyuiop[]", 38: "asdfghjkl;'`", 52: "zxcvbnm,./", 65: " "}
CODES = {sign: first + offset for first, row in ROWS.items() for offset, sign in enumerate(row)}
IBUS = ["ibus-daemon", "--panel=disable", "--emoji-extension=disable", "--config=/usr/libexec/ibus-memconf"]


def press(desktop, places, held=""):
    desktop.key(*(f"{held}{CODES[place]}" for place in places))


def wait_for_text(reader, text):
    until(f"the editor to hold {text!r}", lambda: reader.call("editor_current_query")["text"] == text)


@contextmanager
def layout(desktop, *names):
    desktop.run("setxkbmap", *names)
    try:
        yield
    finally:
        desktop.run("setxkbmap", "us", "-variant", "")


def test_german_dead_keys_compose_and_its_signs_are_shortcuts(reader, desktop):
    with layout(desktop, "de"):
        press(desktop, "y[;'-=e`o` ")
        wait_for_text(reader, "züöäßéô^")
        press(desktop, "7", "ctrl+shift+")
        wait_for_text(reader, "-- züöäßéô^")
        press(desktop, "y", "ctrl+")
        wait_for_text(reader, "züöäßéô^")


def test_french_dead_keys_compose_and_shortcuts_follow_the_letter(reader, ide, desktop):
    with layout(desktop, "fr"):
        press(desktop, "f[et2")
        press(desktop, "[", "shift+")
        press(desktop, "i4")
        wait_for_text(reader, "fêtéï'")
        # In the place of Ctrl+Q, which would quit.
        press(desktop, "q", "ctrl+")
        press(desktop, "0")
        wait_for_text(reader, "à")
        call = reader.start("db_query_write", sql="UPDATE products SET stock = 1 WHERE id = 1")
        ide.button("once")
        press(desktop, "1", "alt+")
        assert call.result(PATIENCE)["committed"]


def test_on_dvorak_a_sign_in_the_place_of_a_letter_is_not_its_shortcut(reader, desktop):
    with layout(desktop, "us", "dvorak"):
        press(desktop, "jd")
        # Ctrl with an apostrophe and a comma, then A, X, V and V.
        press(desktop, "qwab..", "ctrl+")
        wait_for_text(reader, "hehe")


def test_on_a_russian_layout_shortcuts_follow_the_place(reader, desktop):
    with layout(desktop, "ru"):
        press(desktop, "fg")
        press(desktop, "axvv/", "ctrl+")
        wait_for_text(reader, "-- апап")


def test_the_sql_quotes_are_typed_where_they_are_dead_keys(reader, desktop):
    with layout(desktop, "us", "intl"):
        press(desktop, "' x'e' ")
        wait_for_text(reader, "'xé'")


@pytest.fixture
def korean(profile, database):
    """An agent with a read grant, on a desktop of its own where IBus composes Hangul."""
    with Desktop(input_method="ibus") as desktop, desktop.session_bus(), desktop.running(*IBUS):
        until("IBus", lambda: desktop.run("ibus", "engine", "hangul") + desktop.run("ibus", "engine") == "hangul\n")
        with Ide(desktop, profile, database.url) as ide, Agent(ide) as agent:
            agent.answered("read-only", "connection_current")
            desktop.key("shift+space")
            yield agent


def has_underline(desktop):
    """Under the second character of the editor's first line."""

    def is_blue(at):
        red, _, blue = bytes.fromhex(desktop.pixel(at))
        return blue > red + 120

    return any(all(is_blue((x, y)) for x in range(316, 326)) for y in range(90, 130))


def test_hangul_is_shown_while_it_is_composed_and_kept_by_a_click(korean):
    desktop = korean.ide.desktop
    press(desktop, "gksrmf")
    wait_for_text(korean, "한")
    until("the pre-edit text", lambda: has_underline(desktop))
    desktop.click((700, 300))
    wait_for_text(korean, "한글")
    until("plain text", lambda: not has_underline(desktop))
    press(desktop, "dk")
    desktop.key("Return")
    wait_for_text(korean, "한글아\n")


def test_a_prompt_waits_for_a_composition_and_composed_text_answers_nothing(korean, database):
    ide, desktop = korean.ide, korean.ide.desktop
    database.sql('CREATE TABLE "한" ()')
    press(desktop, "rmf")
    call = korean.start("db_drop", kind="table", name="한")
    until("the question", lambda: "An agent is waiting" in ide.title())
    desktop.wait_until_still((0, 0), desktop.size, 2)
    assert not ide.is_asking()
    press(desktop, " ")
    until("the dialog", ide.is_asking)
    press(desktop, "gks")
    desktop.key("Return")
    ide.button("once")
    assert not call.done()
    ide.answer("once")
    assert call.result(PATIENCE)["committed"]
    wait_for_text(korean, "글 ")
