"""What the client tests share: a scratch folder, servers in it, and a scripted user."""

import logging
import os
import re
import shutil
import socket
import subprocess
import tempfile
import time
import unittest
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any, TypeVar

import mcp_types as types
from mcp import Client, StdioServerParameters

T = TypeVar("T")

PROJECT = Path(__file__).resolve().parents[2]
NOTEDOCK = os.environ["NOTEDOCK"]
# The client's modes, with the version that each must arrive at.
ERAS = {"legacy": "2025-11-25", "auto": "2026-07-28"}
# Only a hang takes this long, in seconds.
PATIENCE = 120
# Shared, so that the plugins compile once.
STATE = tempfile.TemporaryDirectory(prefix="notedock-state")

# unittest runs asyncio in debug mode, which reports every blocking step of a test's set-up.
logging.getLogger("asyncio").setLevel(logging.ERROR)


def until(find: Callable[[], T | None], process: subprocess.Popen[bytes], log: Path) -> T:
    """Waits for something that a running process is to bring about."""
    deadline = time.monotonic() + PATIENCE
    while (found := find()) is None:
        if process.poll() is not None or time.monotonic() > deadline:
            raise AssertionError(f"{process.args!r} did not get ready:\n{log.read_text()}")
        time.sleep(0.05)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


class Scratch(unittest.IsolatedAsyncioTestCase):
    """A test with its own copy of the sample vault."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.vault = shutil.copytree(PROJECT / "notes", self.folder / "vault")
        (self.folder / "plugins").mkdir()
        (self.folder / "config.toml").touch()

    def serve(self, config: str = "config.toml") -> list[str]:
        """The arguments that serve the vault."""
        return [
            *("serve", "--notes", str(self.vault), "--write", "--lang", "en"),
            *("--config", str(self.folder / config), "--state-dir", STATE.name),
            *("--plugins", str(self.folder / "plugins")),
        ]

    def stdio(self) -> StdioServerParameters:
        return StdioServerParameters(command=NOTEDOCK, args=self.serve())

    def make_certificate(self) -> None:
        """Writes `cert.pem` for 127.0.0.1, which nobody has signed but itself, and `key.pem`."""
        command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout key.pem"
        extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        line = f"{command} -out cert.pem {extensions}"
        subprocess.run(line.split(), cwd=self.folder, check=True, capture_output=True)

    def start(self, command: list[str], log: Path) -> subprocess.Popen[bytes]:
        """Starts a process that ends with the test."""
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def http(
        self, config: str = "config.toml", port: int = 0
    ) -> tuple[subprocess.Popen[bytes], str]:
        """Starts a server, and gives it with its address."""
        log = self.folder / f"{config}.log"
        server = self.start([NOTEDOCK, *self.serve(config), "--http", f"127.0.0.1:{port}"], log)
        found = until(lambda: re.search(r"http://(\S+)/mcp", log.read_text()), server, log)
        return server, found[1]


class User:
    """Picks a note when asked, after doing whatever `meanwhile` does."""

    def __init__(self, meanwhile: Callable[[], Awaitable[None]] | None = None) -> None:
        self.meanwhile = meanwhile
        self.messages: list[str] = []

    async def __call__(self, context: Any, params: types.ElicitRequestParams) -> types.ElicitResult:
        self.messages.append(params.message)
        if self.meanwhile:
            await self.meanwhile()
        return types.ElicitResult(action="accept", content={"id": "mcp-overview"})


async def call(client: Client, tool: str, **arguments: Any) -> Any:
    """The structured content of a call that must succeed."""
    result = await client.call_tool(tool, arguments, read_timeout_seconds=PATIENCE)
    assert not result.is_error, result.content
    return result.structured_content
