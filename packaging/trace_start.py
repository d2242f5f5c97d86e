"""trace_start.py BINARY: prints the functions that run until the window is idle, at a first start and at the next."""

from __future__ import annotations

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from cluster import Cluster
from desktop import PATIENCE, Desktop
from ide import SHOP

# Callgrind runs it many times slower, and idle threads end after ten seconds.
SECONDS = 30


def trace(command: list[str], env: dict[str, str], report: Path) -> list[str]:
    options = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", f"--callgrind-out-file={report}"]
    with subprocess.Popen(["valgrind", "--quiet", *options, *command], env=env) as window:
        time.sleep(SECONDS)
        assert window.poll() is None, "the window did not stay open"
        window.terminate()
        window.wait(PATIENCE)
    return re.findall(r"^fn=([^'\n]+)", report.read_text(), re.MULTILINE)


def main(binary: Path) -> None:
    with Cluster() as cluster, Desktop() as desktop, tempfile.TemporaryDirectory() as folder:
        cluster.sql(SHOP)
        for _ in range(2):
            names = trace([str(binary), "--profile", folder, cluster.url], desktop.env, Path(folder, "calls"))
            print(*sorted(set(names)), sep="\n")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
