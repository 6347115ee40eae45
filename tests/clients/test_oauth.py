"""The PyPI client logs in at a real oidc-provider, with the config that docs/http.md gives."""

import asyncio
import json
import re
import subprocess
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import (
    AuthorizationCodeResult,
    OAuthClientInformationFull,
    OAuthClientMetadata,
    OAuthToken,
)
from support import ERAS, NOTEDOCK, PATIENCE, PROJECT, Scratch, call, free_port, until

# The browser stops short of it, so nothing listens there.
CALLBACK = "http://127.0.0.1/callback"


class Browser:
    """Fills in the issuer's pages, and keeps what the client is given."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.logins = 0
        self.tokens: list[OAuthToken] = []
        self.client: OAuthClientInformationFull | None = None

    async def get_tokens(self) -> OAuthToken | None:
        return self.tokens[-1] if self.tokens else None

    async def set_tokens(self, tokens: OAuthToken) -> None:
        self.tokens.append(tokens)

    async def get_client_info(self) -> OAuthClientInformationFull | None:
        return self.client

    async def set_client_info(self, client_info: OAuthClientInformationFull) -> None:
        self.client = client_info

    async def visit(self, url: str) -> None:
        self.logins += 1
        async with httpx2.AsyncClient(trust_env=False) as http:
            while httpx2.URL(url).path != "/callback":
                page = await http.get(url)
                if not page.is_redirect:
                    (prompt,) = re.findall(r'name="prompt" value="(\w+)"', page.text)
                    form = {"prompt": prompt, "login": self.name, "password": "any"}
                    page = await http.post(url, data=form)
                url = str(page.url.join(page.headers["location"]))
        self.callback = url
        self.answer = AuthorizationCodeResult.model_validate(dict(httpx2.URL(url).params))

    async def come_back(self) -> AuthorizationCodeResult:
        return self.answer


class OAuth(Scratch):
    def setUp(self) -> None:
        super().setUp()
        issuer, port, log = free_port(), free_port(), self.folder / "issuer.log"
        self.issuer = self.start(
            ["node", str(PROJECT / "tests/clients/issuer.cjs"), str(issuer)], log
        )
        until(lambda: "listening" in log.read_text() or None, self.issuer, log)
        self.origin = f"http://127.0.0.1:{issuer}"
        self.url = f"http://127.0.0.1:{port}/mcp"
        (config,) = re.findall(
            r"```toml\n(\[oauth].*?)```", (PROJECT / "docs/http.md").read_text(), re.S
        )
        config = config.replace("https://login.example.com", self.origin)
        config = config.replace("https://notes.example.com/mcp", self.url)
        (self.folder / "config.toml").write_text(f'audit_log = "audit.jsonl"\n{config}')
        self.http(port=port)

    @asynccontextmanager
    async def connect(self, mode: str, browser: Browser) -> AsyncIterator[Client]:
        metadata = OAuthClientMetadata.model_validate(
            {"redirect_uris": [CALLBACK], "token_endpoint_auth_method": "none"}
        )
        self.auth = OAuthClientProvider(
            self.url, metadata, browser, browser.visit, browser.come_back
        )
        async with (
            asyncio.timeout(PATIENCE),
            httpx2.AsyncClient(auth=self.auth, timeout=PATIENCE, trust_env=False) as http,
            Client(
                streamable_http_client(self.url, http_client=http), mode=mode, cache=None
            ) as client,
        ):
            self.assertEqual(client.protocol_version, ERAS[mode])
            yield client

    async def test_an_editor_writes_and_undoes_that_with_a_refreshed_token(self) -> None:
        for mode in ERAS:
            ana = Browser("ana")
            ana.client = OAuthClientInformationFull.model_validate(
                {
                    "client_id": "notedock",
                    "redirect_uris": [CALLBACK],
                    "token_endpoint_auth_method": "none",
                }
            )
            async with self.connect(mode, ana) as client:
                await call(client, "create_note", id="new", text="hello")
                self.assertTrue((self.vault / "new.md").exists())
                self.auth.context.token_expiry_time = 1
                await call(client, "undo_change")
                self.assertFalse((self.vault / "new.md").exists())
            # The second sign-in is for the scope that writes.
            self.assertEqual(ana.logins, 2)
            self.assertGreater(len({one.access_token for one in ana.tokens}), 2)
        audit = (self.folder / "audit.jsonl").read_text()
        lines = map(json.loads, audit.splitlines())
        self.assertEqual(
            {line["who"] for line in lines if line.get("call") == "tools/call"}, {"oauth:ana"}
        )
        self.assertNotIn("eyJ", audit + (self.folder / "config.toml.log").read_text())

    async def test_a_client_that_registers_itself_writes_once_both_scopes_are_listed(self) -> None:
        config = self.folder / "config.toml"
        both = '[oauth]\nscopes = ["notes:read", "notes:write"]\n'
        config.write_text(config.read_text().replace("[oauth]\n", both))
        async with self.connect("auto", Browser("ana")) as client:
            await call(client, "create_note", id="new", text="hello")
        self.assertTrue((self.vault / "new.md").exists())

    async def test_anyone_else_only_reads_and_goes_on_while_the_issuer_is_down(self) -> None:
        async with self.connect("auto", Browser("bo")) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            self.assertNotIn("create_note", tools)
            self.assertNotIn("get_sales_summary", tools)
            self.issuer.terminate()
            self.issuer.wait()
            self.assertTrue((await call(client, "search_notes", query="OAuth"))["hits"])

    async def test_a_plugin_is_signed_in_and_its_token_is_refreshed(self) -> None:
        def notedock(*words: str) -> str:
            command = [NOTEDOCK, *words, *self.serve()[6:]]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        plugin = str(PROJECT / "tests/fixtures/dist/latest.wasm")
        notedock("plugin", "add", plugin, "--grant", f"api={self.origin}", "--grant", "token=login")
        flags = f"--issuer {self.origin} --client-id notedock --scope openid --scope offline_access"
        log, browser = self.folder / "login.log", Browser("ana")
        command = [NOTEDOCK, "plugin", "login", "latest", *flags.split(), *self.serve()[6:]]
        login = self.start(command, log)
        await browser.visit(
            until(lambda: re.search(r"http\S+\n", log.read_text()), login, log)[0].strip()
        )
        async with httpx2.AsyncClient(trust_env=False) as http:
            await http.get(browser.callback)
        self.assertEqual(login.wait(PATIENCE), 0, log.read_text())

        # Each refresh token works only once.
        for _ in range(2):
            await asyncio.sleep(5)
            me = notedock("call", "send", "method=GET", f"url={self.origin}/me")
            self.assertEqual(me.strip(), '200 {"sub":"ana"}')
