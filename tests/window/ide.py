"""The shipped binary on a desktop, and an agent that reaches it through the official MCP SDK."""

from __future__ import annotations

import itertools
import json
import os
import subprocess
from concurrent.futures import Future
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from anyio.from_thread import start_blocking_portal
from desktop import PATIENCE, Desktop, Point, until
from mcp import ClientSession, StdioServerParameters, stdio_client
from mcp.types import Implementation, TextContent

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("IDE99_BIN", ROOT / "target/debug/ide99")).resolve()
SHOP = (ROOT / "services/cluster/src/shop.sql").read_text()

Json = dict[str, Any]

BLUE, RED = "2f66de", "c92f34"
ANSWERS = {"once": "alt+1", "read-only": "alt+2", "confirm-each": "alt+3", "deny": "Escape"}
# The middle of the dialog's row of buttons, in a window of 1280 by 800. A short read gets a smaller dialog.
BUTTON_ROWS = (676, 556)


class Ide:
    def __init__(self, desktop: Desktop, profile: Path, *arguments: str, binary: Path = BINARY) -> None:
        self.desktop, self.profile, self.binary = desktop, profile, binary
        self.process = subprocess.Popen([binary, "--profile", profile, *arguments], env=desktop.env)

    def __enter__(self) -> Self:
        search = ["xdotool", "search", "--all", "--onlyvisible", "--pid", self.process.pid, "--name", "ide99"]
        try:
            self.window = until("the window", lambda: self.desktop.run(*search).strip())
            self.wait_for_keyboard()
        except TimeoutError:
            self.process.kill()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)

    def has_keyboard(self) -> bool:
        return self.desktop.run("xdotool", "getactivewindow").strip() == self.window

    def wait_for_keyboard(self) -> None:
        until("the keyboard", self.has_keyboard)

    def title(self) -> str:
        return self.desktop.run("xdotool", "getwindowname", self.window).strip()

    def is_asking(self) -> bool:
        return "Approval needed" in self.title()

    def log(self) -> list[Json]:
        """The audit log's whole lines."""
        return [json.loads(line) for line in (self.profile / "mcp-audit.log").read_text().split("\n")[:-1]]

    def stored(self, name: str) -> Json:
        path = self.profile / f"{name}.json"
        return json.loads(path.read_text()) if path.exists() else {}

    def write(self, sql: str) -> None:
        """Replaces the editor's text."""
        self.desktop.key("ctrl+a")
        self.desktop.type(sql)

    def command(self, name: str) -> None:
        self.desktop.key("ctrl+shift+p")
        self.desktop.type(f"{name}\n")

    def choose_file(self, path: Path) -> None:
        until("the file dialog", lambda: not self.has_keyboard())
        self.desktop.key("ctrl+l", "ctrl+a")
        self.desktop.paste(str(path))
        # The dialog ignores Enter while it completes the name, and one too many would land in the window.
        looks = itertools.count()

        def has_closed() -> bool:
            if not (is_back := self.has_keyboard()) and next(looks) % 50 == 3:
                self.desktop.key("Return")
            return is_back

        until("the file dialog to close", has_closed)

    def button(self, answer: str) -> Point:
        """Where that button is, once the dialog is armed, which shows in the colour of its first button."""

        def is_lit(y: int) -> bool:
            return self.desktop.pixel((240, y)) in (BLUE, RED)

        self.desktop.mouse((5, 790))
        row = until("an armed dialog", lambda: next(filter(is_lit, BUTTON_ROWS), None))
        return 334 + 205 * list(ANSWERS).index(answer), row

    def wait_for_preview(self) -> None:
        """Until the dialog has stood still for longer than it takes to arm."""
        until("the dialog", self.is_asking)
        # Above the footer, where a caret blinks.
        self.desktop.wait_until_still((210, 0), (860, 560), 0.8)

    def answer(self, answer: str, *, mouse: bool = False) -> None:
        at = self.button(answer)
        if mouse:
            self.desktop.click(at)
        else:
            self.desktop.key(ANSWERS[answer])
        until("the dialog to close", lambda: self.desktop.pixel((5, 400)) in ("f5f6f8", "1f232a"))


class Agent:
    def __init__(self, ide: Ide, name: str = "test-agent") -> None:
        self.ide, self.name = ide, name

    def __enter__(self) -> Self:
        until("the socket", (self.ide.profile / "mcp.sock").exists)
        arguments = ["--profile", str(self.ide.profile), "--mcp-stdio"]
        self._stack = ExitStack()
        self._portal = self._stack.enter_context(start_blocking_portal())
        bridge = stdio_client(StdioServerParameters(command=str(self.ide.binary), args=arguments))
        streams = self._stack.enter_context(self._portal.wrap_async_context_manager(bridge))
        session = ClientSession(*streams, client_info=Implementation(name=self.name, version="1"))
        self._session = self._stack.enter_context(self._portal.wrap_async_context_manager(session))
        self._portal.call(self._session.initialize)
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def start(self, tool: str, **arguments: Any) -> Future[Json]:
        async def call() -> Json:
            result = await self._session.call_tool(tool, arguments)
            (block,) = result.content
            assert isinstance(block, TextContent)
            answer: Json = json.loads(block.text)
            assert result.is_error == ("error" in answer)
            return answer

        return self._portal.start_task_soon(call)

    def call(self, tool: str, **arguments: Any) -> Json:
        return self.start(tool, **arguments).result(PATIENCE)

    def answered(self, answer: str, tool: str, *, mouse: bool = False, **arguments: Any) -> Json:
        """Makes a call that must ask, and gives it the person's answer."""
        call = self.start(tool, **arguments)
        self.ide.answer(answer, mouse=mouse)
        return call.result(PATIENCE)
