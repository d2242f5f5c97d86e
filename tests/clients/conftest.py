"""A throwaway PostgreSQL, and the commands that clients launch."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def server_programs():
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda path: float(path.parts[-3]))
    return Path(shutil.which("initdb") or debian[-1]).resolve().parent


@pytest.fixture(scope="session")
def database_url():
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory(prefix="ide99-clients-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [server_programs() / program, *arguments]
            subprocess.run(command, user=user, cwd=folder, env={"LC_ALL": "C"}, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-D", "data", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
        run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-k {folder} -c listen_addresses=")
        try:
            url = f"postgresql:///postgres?host={folder}&port=5432&user=postgres"
            run("psql", url, "-c", "CREATE TABLE notes AS SELECT 1 AS id, 'привет' AS body, NULL::numeric AS price")
            yield url
        finally:
            run("pg_ctl", "stop", "-D", "data", "-m", "immediate")


@pytest.fixture
def program(tmp_path):
    """The binary, with a profile of its own."""
    return [str(Path(os.environ.get("IDE99_BIN", ROOT / "target/debug/ide99")).resolve()), "--profile", str(tmp_path)]


@pytest.fixture(autouse=True)
def newer_node(monkeypatch):
    monkeypatch.setenv("PATH", f"{ROOT / 'target/node/bin'}{os.pathsep}{os.environ['PATH']}")
