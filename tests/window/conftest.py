import itertools
import json
import subprocess
import tempfile
from pathlib import Path

import pytest
from cluster import BIN, Cluster
from desktop import Desktop
from ide import SHOP, Agent, Ide


class Database:
    def __init__(self, cluster, name):
        self.url = f"postgresql://postgres@127.0.0.1:{cluster.port}/{name}"

    def sql(self, script):
        command = [BIN / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", self.url]
        return subprocess.run(command, input=script, text=True, check=True, stdout=subprocess.PIPE).stdout.strip()


@pytest.fixture(scope="module")
def cluster():
    with Cluster() as cluster:
        cluster.sql(f"CREATE DATABASE shop; \\connect shop\n{SHOP}")
        yield cluster


@pytest.fixture(scope="module")
def desktop():
    with Desktop() as desktop:
        yield desktop


NUMBERS = itertools.count()


@pytest.fixture
def database(cluster):
    name = f"shop{next(NUMBERS)}"
    cluster.sql(f"CREATE DATABASE {name} TEMPLATE shop")
    return Database(cluster, name)


@pytest.fixture
def profile():
    # Not tmp_path, which can be too long for a socket's address.
    with tempfile.TemporaryDirectory(prefix="profile-") as folder:
        yield Path(folder)


@pytest.fixture
def configure(profile):
    return lambda name, **contents: (profile / f"{name}.json").write_text(json.dumps({"version": 1, **contents}))


@pytest.fixture
def ide(desktop, profile, database):
    with Ide(desktop, profile, database.url) as ide:
        yield ide


@pytest.fixture
def agent(ide):
    with Agent(ide) as agent:
        yield agent


@pytest.fixture
def reader(agent):
    agent.answered("read-only", "connection_current")
    return agent
