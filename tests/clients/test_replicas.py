"""Two replicas behind nginx, set up as docs/http.md says."""

import asyncio
import hashlib
import json
import re
import secrets
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from support import ERAS, PATIENCE, PROJECT, Scratch, User, call, free_port, until

TOKEN = secrets.token_hex(16)
HOST = "notes.example.com"
CHOSEN = "note://mcp-overview"


class Replicas(Scratch):
    def setUp(self) -> None:
        super().setUp()
        (self.folder / "state.key").write_text(secrets.token_hex(32))
        for replica in range(2):
            (self.folder / f"{replica}.toml").write_text(f"""
                audit_log = "{replica}.jsonl"
                http = {{ hosts = ["{HOST}"], state_key = {{ file = "state.key" }} }}
                [tokens.ana]
                sha256 = "{hashlib.sha256(TOKEN.encode()).hexdigest()}"
                plugins = ["notes"]
            """)
        self.replicas, self.addresses = zip(
            *(self.http(f"{n}.toml") for n in range(2)), strict=True
        )
        self.port = free_port()
        self.start_nginx()

    def start_nginx(self) -> None:
        folder = self.folder
        self.make_certificate()
        (site,) = re.findall(r"```nginx\n(.*?)```", (PROJECT / "docs/http.md").read_text(), re.S)
        for documented, own in {
            "127.0.0.1:8787": self.addresses[0],
            "127.0.0.1:8788": self.addresses[1],
            "listen 443": f"listen 127.0.0.1:{self.port}",
            "/etc/notedock": str(folder),
        }.items():
            self.assertIn(documented, site)
            site = site.replace(documented, own)
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        scratch = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; events {{}}
            http {{ access_log off; {scratch} {site} }}
        """)
        log, pid = folder / "nginx.log", folder / "nginx.pid"
        nginx = self.start(["nginx", "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"], log)
        # nginx writes this file once it listens.
        until(lambda: pid.exists() or None, nginx, log)

    @asynccontextmanager
    async def connect(self, mode: str, user: User) -> AsyncIterator[Client]:
        async with (
            asyncio.timeout(PATIENCE),
            httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {TOKEN}", "Host": HOST},
                verify=ssl.create_default_context(cafile=self.folder / "cert.pem"),
                timeout=PATIENCE,
                trust_env=False,
            ) as http,
        ):
            url = f"https://127.0.0.1:{self.port}/mcp"
            transport = streamable_http_client(url, http_client=http)
            async with Client(
                transport, mode=mode, cache=None, elicitation_callback=user
            ) as client:
                self.assertEqual(client.protocol_version, ERAS[mode])
                # Otherwise the client lists them after its first call.
                await client.list_tools()
                yield client

    def outcomes(self) -> list[list[str]]:
        """For each replica, how its runs of `analyze_note` ended."""

        def of(log: Path) -> list[str]:
            lines = map(json.loads, log.read_text().splitlines())
            return [line["outcome"] for line in lines if line.get("name") == "analyze_note"]

        return [of(self.folder / f"{replica}.jsonl") for replica in range(2)]

    async def test_the_rounds_of_one_call_land_on_different_replicas(self) -> None:
        async with self.connect("auto", User()) as client:
            self.assertEqual((await call(client, "analyze_note"))["uri"], CHOSEN)
        self.assertCountEqual(self.outcomes(), [["asked"], ["ok"]])

    async def test_calls_go_on_when_the_replica_that_asked_is_killed(self) -> None:
        async def kill_the_asker() -> None:
            if len(user.messages) == 1:
                asker = self.replicas[self.outcomes().index(["asked"])]
                asker.kill()
                asker.wait()

        user = User(kill_the_asker)
        async with self.connect("auto", user) as client:
            for _ in range(3):
                self.assertEqual((await call(client, "analyze_note"))["uri"], CHOSEN)
        self.assertCountEqual(self.outcomes(), [["asked"], ["ok", "asked", "ok", "asked", "ok"]])

    async def test_an_older_client_stays_with_one_replica(self) -> None:
        async with self.connect("legacy", User()) as client:
            for _ in range(3):
                self.assertEqual((await call(client, "analyze_note"))["uri"], CHOSEN)
        self.assertCountEqual(self.outcomes(), [["asked", "ok"] * 3, []])

    async def test_a_draining_replica_finishes_its_call_while_the_other_takes_the_rest(
        self,
    ) -> None:
        async def drain_the_asker() -> None:
            asker = self.outcomes().index(["asked"])
            self.replicas[asker].terminate()
            async with httpx2.AsyncClient(trust_env=False) as http:
                while (await http.get(f"http://{self.addresses[asker]}/health")).is_success:
                    await asyncio.sleep(0.05)
            async with self.connect("auto", User()) as other:
                for _ in range(2):
                    self.assertEqual((await call(other, "analyze_note"))["uri"], CHOSEN)

        async with self.connect("legacy", User(drain_the_asker)) as client:
            self.assertEqual((await call(client, "analyze_note"))["uri"], CHOSEN)
        self.assertCountEqual(self.outcomes(), [["asked", "ok"], ["asked", "ok"] * 2])
