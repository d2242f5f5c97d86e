"""A desktop with accessibility switched on, and what a screen reader finds there."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from desktop import Desktop, until

CLIENT = ["/usr/bin/python3", Path(__file__).with_name("atspi_client.py")]
LAUNCHER = ["/usr/libexec/at-spi-bus-launcher", "--launch-immediately", "--a11y=1"]

Node = dict[str, Any]


class ScreenReader:
    def __init__(self, desktop: Desktop) -> None:
        self.desktop = desktop

    def nodes(self) -> list[Node]:
        """Empty if the tree changed under the walk."""
        found: list[Node] = json.loads(self.desktop.run(*CLIENT) or "[]")
        return found

    def find(self, role: str, name: str = "", state: str = "showing") -> Node:
        """Waits for a node of that role whose name holds `name`."""

        def is_it(node: Node) -> bool:
            return node["role"] == role and name in node["name"] and state in node["states"]

        return until(f"the {role} {name!r} to be {state}", lambda: next(filter(is_it, self.nodes()), None))

    def ask_to_click(self, name: str) -> None:
        until("the request to be made", lambda: self.desktop.run(*CLIENT, name))


@contextmanager
def screen_reader() -> Iterator[ScreenReader]:
    with Desktop() as desktop, desktop.session_bus(), desktop.running(*LAUNCHER):
        ask = ["dbus-send", "--print-reply", "--dest=org.a11y.Bus", "/org/a11y/bus", "org.a11y.Bus.GetAddress"]
        until("the accessibility bus", lambda: desktop.run(*ask))
        yield ScreenReader(desktop)
