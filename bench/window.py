"""Times the real window from outside: an X event goes in, and the clock stops when the screen's pixels change.

cargo build --release && PYTHONPATH=tests/window target/venv/bin/python bench/window.py [BINARY]
"""

from __future__ import annotations

import ctypes
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from cluster import Cluster
from desktop import Desktop, Point, until
from ide import ROOT, SHOP, Ide

SAMPLES = 100
STARTS = 9
KEY_1, KEY_BACKSPACE, WHEEL_DOWN = 10, 22, 5
KEY_N, KEY_LEFT, KEY_RIGHT = 57, 113, 114
TABLE = "CREATE TABLE t{} (id int PRIMARY KEY, name text, a int REFERENCES t{}, b int REFERENCES t{});"
LINE = (
    "SELECT o.id, c.name, sum(o.total) FROM orders o JOIN customers c USING (id) WHERE o.note = 'n{}' GROUP BY 1, 2;\n"
)
MILLION = """SELECT n, md5(n::text), n * 1.5 AS amount, now() + n * interval '1 s' AS at, n % 2 = 0 AS even,
       'row ' || n AS label FROM generate_series(1, 1000000) n"""


class Input:
    """XTest without a process start, which would cost more than what is measured."""

    def __init__(self, desktop: Desktop) -> None:
        self._x, self._test = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = ctypes.c_void_p
        self._display = ctypes.c_void_p(self._x.XOpenDisplay(desktop.env["DISPLAY"].encode()))

    def tap(self, kind: str, code: int) -> None:
        for down in (True, False):
            getattr(self._test, f"XTestFake{kind}Event")(self._display, code, down, 0)
        self._x.XFlush(self._display)


def until_changed(desktop: Desktop, corner: Point, size: Point, cause: Callable[[], object]) -> float:
    """Milliseconds from `cause` to the first change in that part of the screen."""
    before, started = desktop.region(corner, size), time.perf_counter()
    cause()
    while desktop.region(corner, size) == before:
        if time.perf_counter() - started > 10:
            raise TimeoutError("the screen did not change")
        time.sleep(0.0002)
    return (time.perf_counter() - started) * 1000


def report(name: str, target: int, times: list[float]) -> None:
    high = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"{name:<44} median {statistics.median(times):6.1f} ms   95th percentile {high:6.1f} ms   target {target} ms")


def memory(ide: Ide) -> str:
    fields = dict(line.split(":") for line in Path(f"/proc/{ide.process.pid}/status").read_text().splitlines()[1:])
    return f"{int(fields['VmRSS'].split()[0]) / 1024:.0f} MiB resident"


def first_frames(desktop: Desktop, start: Callable[[], Ide]) -> list[float]:
    times = []
    for _ in range(STARTS):
        until("an empty screen", lambda: desktop.pixel((5, 700)) == "000000")
        started = time.perf_counter()
        ide = start()
        # The sidebar's colour, which GTK's own blank window does not have.
        while desktop.pixel((5, 700)) != "f5f6f8":
            time.sleep(0.001)
        times.append((time.perf_counter() - started) * 1000)
        with ide:
            pass
    return times


def paced(measure: Callable[[int], float]) -> list[float]:
    """At a fast typist's pace."""
    times = []
    for sample in range(SAMPLES):
        times.append(measure(sample))
        time.sleep(0.06)
    return times


def main() -> None:
    binary = Path(sys.argv[1] if len(sys.argv) > 1 else ROOT / "target/release/ide99").resolve()
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}, Xvfb at 1280x800, software rendering")
    with Cluster() as cluster, Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        cluster.sql(SHOP)
        profile, keys = Path(folder), Input(desktop)

        def start(text: str | None = None, caret: int = 0) -> Ide:
            tabs = [{"title": "bench", "text": text, "caret": caret}] if text else []
            (profile / "tabs.json").write_text(json.dumps({"tabs": tabs}))
            return Ide(desktop, profile, cluster.url, binary=binary)

        def typed(sample: int, corner: Point, size: Point, key: int = KEY_1) -> float:
            return until_changed(desktop, corner, size, lambda: keys.tap("Key", KEY_BACKSPACE if sample % 2 else key))

        report("first frame", 300, first_frames(desktop, start))
        with start() as ide:
            time.sleep(3)
            print(f"{'idle, connected':<44} {memory(ide)}   target 80 MiB")

        script = "".join(LINE.format(n) for n in range(10_000))
        with start(script, script.index("SELECT", len(script) // 2)):
            time.sleep(2)
            report("key to paint, middle of 10,000 lines", 12, paced(lambda n: typed(n, (310, 340), (200, 24))))

        line = "INSERT INTO orders VALUES " + "(1,'some text',2.5)," * 100_000
        with start(line, len(line)):
            time.sleep(2)
            report("key to paint, end of one line of 2 MB", 12, paced(lambda n: typed(n, (1100, 92), (170, 20))))

        cluster.sql("".join(TABLE.format(n, n // 3, n * 7 % (n + 1)) for n in range(500)) + "ANALYZE")
        query = "WITH t AS (SELECT * FROM t499) SELECT t. FROM t JOIN t5 ON true"
        with start(query, query.index(" FROM t JOIN")):
            time.sleep(2)
            report("key to completion, among 500 tables", 12, paced(lambda n: typed(n, (590, 116), (200, 90), KEY_N)))
            opening = until_changed(desktop, (1000, 60), (200, 30), lambda: desktop.key("ctrl+6"))
            started = time.perf_counter()
            desktop.wait_until_still((250, 110), (1000, 600), 3)
            print(
                f"{'diagram of 500 tables, drawn after':<44} {opening / 1000 + time.perf_counter() - started - 3:.1f} s"
            )

            def pan(sample: int) -> float:
                code = KEY_LEFT if sample % 2 else KEY_RIGHT
                return until_changed(desktop, (500, 400), (500, 40), lambda: keys.tap("Key", code))

            report("key to paint, panning all 500", 12, paced(pan))

        with start(MILLION) as ide:
            time.sleep(1)
            desktop.key("ctrl+Return")
            until("a million rows", lambda: '"rows": 1000000' in json.dumps(ide.stored("history")))
            desktop.mouse((1275, 600), "click", 1)
            desktop.mouse((800, 600))
            time.sleep(1)
            frames = paced(
                lambda _: until_changed(desktop, (250, 740), (200, 24), lambda: keys.tap("Button", WHEEL_DOWN))
            )
            report("wheel to paint, middle of 1,000,000 rows", 12, frames)
            print(f"{'with those rows':<44} {memory(ide)}")

        for batch in range(50):
            cluster.sql("".join(f"CREATE TABLE order_line_{batch}_{n} (id int);" for n in range(1000)))
        cluster.sql("ANALYZE pg_class")
        query = "SELECT * FROM li"
        with start(query, len(query)):
            time.sleep(6)
            # The list stays the same, so the text is watched, which is painted with it.
            times = paced(lambda n: typed(n, (300, 92), (500, 22), KEY_N))
            report("key to completion, among 50,000 tables", 12, times)


if __name__ == "__main__":
    main()
