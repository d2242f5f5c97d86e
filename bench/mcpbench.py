"""Times stdio MCP servers for PostgreSQL against one another and against pgbench.

A spec maps a server's name to {"command", "env", "sql", "list", "describe"}; the last
three are {"tool", "args"} templates in which "$SQL" stands for the statement. Servers take
turns in shuffled order, so machine noise falls on all alike. Latency runs from writing the
request to reading the last byte of the answer, and leaves out this script's JSON parsing.
Linux only (reads /proc). pgbench finds the database through the PG* environment variables.
"""

from __future__ import annotations

import json
import math
import os
import random
import select
import signal
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Results = dict[str, Json]

ROUNDS = 10
FLOOD_SQL = "SELECT * FROM pgbench_accounts"
#: name -> (statement, calls per round, text that a right answer contains)
QUERIES = {
    "select1": ("SELECT 1", 100, "1"),
    "point": ("SELECT aid, bid, abalance FROM pgbench_accounts WHERE aid = $ID", 100, "abalance"),
    "wide": ("SELECT * FROM lab.wide", 10, "user1000@example.com"),
}


@dataclass(frozen=True)
class Reply:
    """One JSON-RPC response, with its latency and its size on the wire."""

    message: Json
    ms: float
    size: int

    @property
    def failed(self) -> bool:
        return "error" in self.message or bool(self.message["result"].get("isError"))

    @property
    def text(self) -> str:
        if "error" in self.message:
            return json.dumps(self.message["error"])
        return "\n".join(part.get("text", "") for part in self.message["result"]["content"])

    def expect(self, needle: str) -> Reply:
        """Refuse to time a wrong answer."""
        if self.failed or needle not in self.text:
            raise RuntimeError(f"expected {needle!r}, got {self.text[:200]!r}")
        return self


class Server:
    """A stdio MCP server in a process group of its own."""

    def __init__(self, spec: Json) -> None:
        self.spec = spec
        self._last_id = 0
        self._buffer = bytearray()
        self._process = subprocess.Popen(
            spec["command"],
            env={"PATH": os.environ["PATH"], **spec.get("env", {})},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )

    def send(self, method: str, params: Json, *, notify: bool = False) -> int:
        message: Json = {"jsonrpc": "2.0", "method": method, "params": params}
        if not notify:
            self._last_id += 1
            message["id"] = self._last_id
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")
        self._process.stdin.flush()
        return self._last_id

    def _read_line(self, deadline: float) -> bytearray:
        assert self._process.stdout
        fd, scanned = self._process.stdout.fileno(), 0
        while (end := self._buffer.find(b"\n", scanned)) < 0:
            scanned = len(self._buffer)
            if not select.select([fd], [], [], max(0.0, deadline - time.perf_counter()))[0]:
                raise TimeoutError("no answer in time")
            if not (chunk := os.read(fd, 1 << 16)):
                raise EOFError("server exited")
            self._buffer += chunk
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return line

    def request(self, method: str, params: Json, timeout: float = 120) -> Reply:
        started = time.perf_counter()
        request_id = self.send(method, params)
        while True:
            line = self._read_line(started + timeout)
            ms = (time.perf_counter() - started) * 1000
            message = json.loads(line)
            if message.get("id") == request_id and "method" not in message:
                return Reply(message, ms, len(line))

    def handshake(self) -> Reply:
        """Initialize the session and return the answer to tools/list."""
        client = {"name": "mcpbench", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self.send("notifications/initialized", {}, notify=True)
        return self.request("tools/list", {})

    def call_params(self, template: str, sql: str = "") -> Json:
        call = self.spec[template]
        arguments = {key: sql if value == "$SQL" else value for key, value in call["args"].items()}
        return {"name": call["tool"], "arguments": arguments}

    def call(self, template: str, sql: str = "", timeout: float = 120) -> Reply:
        return self.request("tools/call", self.call_params(template, sql), timeout)

    def memory_mib(self, field: str = "VmRSS") -> float:
        """Sum a /proc status field (VmRSS now, VmHWM at the peak) over the process group."""
        kib = 0
        for entry in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if os.getpgid(int(entry.name)) == self._process.pid:
                    lines = (entry / "status").read_text().splitlines()
                    kib += sum(int(line.split()[1]) for line in lines if line.startswith(field))
        return round(kib / 1024, 1)

    def finish(self) -> None:
        """Let it end by itself."""
        assert self._process.stdin
        self._process.stdin.close()
        self._process.wait(30)

    def close(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()


@contextmanager
def running(spec: Json) -> Iterator[tuple[Server, Reply]]:
    """Start a server; yield it and its answer to tools/list."""
    server = Server(spec)
    try:
        yield server, server.handshake()
    finally:
        server.close()


def shuffled(names: Json) -> list[str]:
    return random.sample(list(names), len(names))


def summary(samples: list[float]) -> Json:
    ordered = sorted(samples)
    ranks = {f"p{p}": ordered[math.ceil(len(ordered) * p / 100) - 1] for p in (50, 99)}
    return {"n": len(ordered), **{name: round(ms, 3) for name, ms in ranks.items()}}


def pgbench_ms(sql: str, count: int, warmup: int = 5) -> list[float]:
    """Per-statement latencies of `pgbench -n -c1`: the floor for any server."""
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.sql")
        script.write_text(f"\\set id random(1, 1000000)\n{sql.replace('$ID', ':id')};\n")
        options = ["-n", "-c1", f"-t{count + warmup}", "-l", "-f", str(script)]
        subprocess.run(["pgbench", *options], cwd=folder, check=True, capture_output=True)
        log = next(Path(folder).glob("pgbench_log.*")).read_text()
    return [int(line.split()[2]) / 1000 for line in log.splitlines()[warmup:]]


def measure_start(specs: Json, results: Results) -> None:
    samples: dict[str, list[float]] = defaultdict(list)
    for _ in range(5):
        for name in shuffled(specs):
            started = time.perf_counter()
            with running(specs[name]) as (server, tools):
                samples[name].append((time.perf_counter() - started) * 1000)
                results[name]["tools"] = len(tools.message["result"]["tools"])
                results[name]["tools_list_bytes"] = tools.size
                results[name]["rss_idle_mib"] = server.memory_mib()
    for name, values in samples.items():
        results[name]["start"] = summary(values)


def measure_queries(specs: Json, results: Results) -> None:
    with ExitStack() as stack:
        servers = {name: stack.enter_context(running(spec))[0] for name, spec in specs.items()}
        for query, (sql, count, needle) in QUERIES.items():
            samples: dict[str, list[float]] = defaultdict(list)
            for round_number in range(ROUNDS + 1):
                if round_number == 1:  # round 0 only warms pools and JITs
                    samples.clear()
                samples["pgbench"] += pgbench_ms(sql, count)
                for name in shuffled(servers):
                    for _ in range(count):
                        statement = sql.replace("$ID", str(random.randint(1, 1_000_000)))
                        reply = servers[name].call("sql", statement).expect(needle)
                        samples[name].append(reply.ms)
                    results[name][query] = {"bytes": reply.size}
            floor = summary(samples["pgbench"])["p50"]
            for name, values in samples.items():
                stats = summary(values)
                results[name].setdefault(query, {}).update(stats, x_floor=round(stats["p50"] / floor, 1))
        for name, server in servers.items():
            results[name]["rss_warm_mib"] = server.memory_mib()


def measure_schema(specs: Json, results: Results) -> None:
    with ExitStack() as stack:
        servers = {name: stack.enter_context(running(spec))[0] for name, spec in specs.items()}
        for template, needle, repeats in (("describe", "parent_id", 9), ("list", "t0001", 3)):
            able = {name: server for name, server in servers.items() if template in server.spec}
            samples: dict[str, list[float]] = defaultdict(list)
            for _ in range(repeats):
                for name in shuffled(able):
                    reply = able[name].call(template).expect(needle)
                    samples[name].append(reply.ms)
                    results[name][template] = {**summary(samples[name]), "bytes": reply.size}
                    if template == "list":
                        results[name][template]["complete"] = "t5000" in reply.text


def measure_flood(specs: Json, results: Results) -> None:
    results["pgbench"]["flood"] = {"ms": round(pgbench_ms(FLOOD_SQL, 1, warmup=1)[0])}
    for name in shuffled(specs):
        with running(specs[name]) as (server, _):
            outcome: Json
            try:
                reply = server.call("sql", FLOOD_SQL)
                outcome = {"ms": round(reply.ms), "bytes": reply.size}
                if reply.failed:
                    outcome["error"] = reply.text[:200]
                del reply
            except (TimeoutError, EOFError) as error:
                outcome = {"error": str(error)}
            results[name]["flood"] = {**outcome, "peak_rss_mib": server.memory_mib("VmHWM")}


PHASES: dict[str, Callable[[Json, Results], None]] = {
    "start": measure_start,
    "query": measure_queries,
    "schema": measure_schema,
    "flood": measure_flood,
}
