"""Reads ide99's window over AT-SPI, as a screen reader does, and prints its nodes as JSON.

Run by the system's Python, which has the bindings. With a name, it first asks to click each node of that name.
"""

import json
import sys
from collections.abc import Iterator

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi  # noqa: E402


def children(node: Atspi.Accessible) -> Iterator[Atspi.Accessible]:
    return filter(None, map(node.get_child_at_index, range(node.get_child_count())))


def walk(node: Atspi.Accessible) -> Iterator[Atspi.Accessible]:
    yield node
    for child in children(node):
        yield from walk(child)


def describe(node: Atspi.Accessible) -> dict[str, object]:
    interfaces = node.get_interfaces()
    box = node.get_extents(Atspi.CoordType.SCREEN) if "Component" in interfaces else None
    return {
        "role": node.get_role_name(),
        "name": node.get_name(),
        "states": [state.value_nick for state in node.get_state_set().get_states()],
        "actions": node.get_n_actions() if "Action" in interfaces else 0,
        "text": Atspi.Text.get_text(node, 0, -1) if "Text" in interfaces else None,
        "caret": node.get_caret_offset() if "Text" in interfaces else None,
        "at": box and [box.x + box.width // 2, box.y + box.height // 2],
    }


def main() -> None:
    applications = [it for it in children(Atspi.get_desktop(0)) if it.get_toolkit_name() == "AccessKit"]
    nodes = [node for application in applications for node in walk(application)]
    described = [describe(node) for node in nodes]
    for node in [node for node in nodes if [node.get_name()] == sys.argv[1:]]:
        try:
            node.do_action(0)
        except gi.repository.GLib.Error as refusal:
            print(refusal, file=sys.stderr)
    json.dump(described, sys.stdout)


if __name__ == "__main__":
    main()
