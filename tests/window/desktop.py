"""A private X display with a window manager, a keyboard, a mouse and a camera."""

from __future__ import annotations

import mmap
import os
import signal
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self, TypeVar

T = TypeVar("T")
Point = tuple[int, int]
PATIENCE = 60

# Without decorations, a point in the window is the same point on the screen.
OPENBOX = """<openbox_config xmlns="http://openbox.org/3.4/rc"><applications>
<application type="normal"><decor>no</decor><position force="yes"><x>0</x><y>0</y></position></application>
</applications><keyboard><keybind key="A-F4"><action name="Close"/></keybind></keyboard>
<theme><keepBorder>no</keepBorder></theme></openbox_config>"""


BUS = """<busconfig><type>session</type><listen>{}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


def until(what: str, probe: Callable[[], T | None]) -> T:
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {PATIENCE} s for {what}")
        time.sleep(0.02)
    return found


class Desktop:
    def __init__(self, size: Point = (1280, 800), input_method: str = "gtk-im-context-simple") -> None:
        self.size, self._input_method = size, input_method

    def __enter__(self) -> Self:
        self._folder = tempfile.TemporaryDirectory(prefix="desktop-")
        folder = Path(self._folder.name)
        screen = "{}x{}x24".format(*self.size)
        command = ["Xvfb", "-displayfd", "1", "-noreset", "-screen", "0", screen, "-fbdir", str(folder)]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        assert self._server.stdout
        # A home of its own and no session bus, so that the developer's keyring and settings are never touched.
        self.env = {
            "DISPLAY": f":{self._server.stdout.readline().strip()}",
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "NO_AT_BRIDGE": "1",
            "GTK_IM_MODULE": self._input_method,
            "XDG_RUNTIME_DIR": str(folder),
            "GSETTINGS_BACKEND": "memory",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/bus",
        }
        (folder / "rc.xml").write_text(OPENBOX)
        command = ["openbox", "--config-file", str(folder / "rc.xml"), "--startup", f"touch {folder}/ready"]
        self._manager = subprocess.Popen(command, env=self.env, stderr=subprocess.DEVNULL)
        until("the window manager", (folder / "ready").exists)
        with (folder / "Xvfb_screen0").open("rb") as dump:
            self._screen = mmap.mmap(dump.fileno(), 0, access=mmap.ACCESS_READ)
        header = struct.unpack_from(">20I", self._screen)
        self._first_pixel, self._stride = header[0] + header[19] * 12, header[12]
        return self

    def __exit__(self, *_: object) -> None:
        for process in (self._manager, self._server):
            process.terminate()
            process.wait()
        self._folder.cleanup()

    def run(self, *command: object) -> str:
        """The output of a program on this display, whatever its exit status."""
        words = [str(word) for word in command]
        return subprocess.run(words, env=self.env, capture_output=True, text=True, timeout=PATIENCE).stdout

    @contextmanager
    def running(self, *command: str) -> Iterator[None]:
        """A program on this display, which ends with all that it has started."""
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, env=self.env, stdout=quiet, stderr=quiet, start_new_session=True)
        try:
            yield
        finally:
            os.killpg(process.pid, signal.SIGTERM)
            process.wait(PATIENCE)

    @contextmanager
    def session_bus(self) -> Iterator[None]:
        """A bus of this desktop's own, which starts no service by itself."""
        folder = Path(self._folder.name)
        (folder / "bus.xml").write_text(BUS.format(self.env["DBUS_SESSION_BUS_ADDRESS"]))
        with self.running("dbus-daemon", f"--config-file={folder}/bus.xml"):
            until("the bus", (folder / "bus").exists)
            yield

    def key(self, *chords: str) -> None:
        self.run("xdotool", "key", *chords)

    def type(self, text: str) -> None:
        self.run("xdotool", "type", "--delay", 4, "--", text)

    def paste(self, text: str) -> None:
        command = ["xclip", "-selection", "clipboard"]
        subprocess.run(command, env=self.env, input=text.encode(), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        until("the clipboard", lambda: self.clipboard() == text)
        self.key("ctrl+v")

    def clipboard(self) -> str:
        return self.run("xclip", "-selection", "clipboard", "-o")

    def mouse(self, at: Point, *then: object) -> None:
        self.run("xdotool", "mousemove", *at, *then)

    def click(self, at: Point, times: int = 1) -> None:
        self.mouse(at, "click", "--repeat", times, "--delay", 30, 1)

    def pixel(self, at: Point) -> str:
        """The colour as `rrggbb`."""
        start = self._first_pixel + at[1] * self._stride + at[0] * 4
        return self._screen[start : start + 3][::-1].hex()

    def region(self, corner: Point, size: Point) -> bytes:
        start = self._first_pixel + corner[1] * self._stride + corner[0] * 4
        lines = range(start, start + size[1] * self._stride, self._stride)
        return b"".join(self._screen[line : line + size[0] * 4] for line in lines)

    def wait_until_still(self, corner: Point, size: Point, seconds: float) -> None:
        seen, since = b"", time.monotonic()

        def is_still() -> bool:
            nonlocal seen, since
            if (now := self.region(corner, size)) != seen:
                seen, since = now, time.monotonic()
            return time.monotonic() - since >= seconds

        until("a still screen", is_still)

    def screenshot(self, path: Path) -> None:
        self.run("import", "-window", "root", path)
