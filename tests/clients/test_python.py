"""The bundled plugins, through the PyPI `mcp` client in both eras."""

import asyncio
import json
import warnings
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import mcp_types as types
from mcp import Client, StdioServerParameters
from mcp.client.subscriptions import ResourceUpdated
from support import ERAS, PATIENCE, Scratch, User, call


async def read(client: Client, uri: str) -> str:
    (contents,) = (await client.read_resource(uri)).contents
    assert isinstance(contents, types.TextResourceContents)
    return contents.text


class StdioWithSessions(Scratch):
    mode = "legacy"

    def server(self) -> StdioServerParameters | str:
        return self.stdio()

    @asynccontextmanager
    async def connect(self, **options: Any) -> AsyncIterator[Client]:
        # The client warns of every feature that 2026-07-28 retires.
        warnings.filterwarnings("ignore", message=".*2026-07-28")
        async with (
            asyncio.timeout(PATIENCE),
            Client(self.server(), mode=self.mode, cache=None, **options) as client,
        ):
            self.assertEqual(client.protocol_version, ERAS[self.mode])
            yield client

    async def test_it_gets_the_prompt_then_lists_searches_and_reads(self) -> None:
        async with self.connect() as client:
            prompt = await client.get_prompt("weekly_notes_summary", {"focus": "OAuth"})
            for part in ["note://index", "search_notes", "OAuth"]:
                self.assertIn(part, prompt.messages[0].content.model_dump()["text"])

            index = json.loads(await read(client, "note://index"))
            self.assertEqual(index["total"], len(list(self.vault.rglob("*.md"))))
            listed = {resource.uri for resource in (await client.list_resources()).resources}
            self.assertLess({note["uri"] for note in index["notes"]}, listed)

            hit = (await call(client, "search_notes", query="토큰 갱신"))["hits"][0]
            self.assertEqual(hit["title"], "OAuth 토큰 갱신 메모")
            self.assertEqual(await read(client, hit["uri"]), (self.vault / hit["path"]).read_text())

    async def test_roots_narrow_the_vault_and_may_change(self) -> None:
        (self.vault / "only here").mkdir()
        (self.vault / "only here/inside.md").write_text("OAuth")
        root = self.vault / "only here"

        async def roots(context: Any) -> types.ListRootsResult:
            return types.ListRootsResult.model_validate({"roots": [{"uri": root.as_uri()}]})

        async with self.connect(list_roots_callback=roots) as client:
            hits = (await call(client, "search_notes", query="OAuth"))["hits"]
            self.assertEqual([hit["id"] for hit in hits], ["only here/inside"])
            outside = await client.call_tool("read_note", {"id": "mcp-overview"})
            self.assertTrue(outside.is_error)
            root = self.vault
            if self.mode == "legacy":
                await client.send_roots_list_changed()
            self.assertIn("MCP 개요", await read(client, "note://mcp-overview"))

    async def test_the_user_picks_a_note_and_the_model_analyses_it(self) -> None:
        user, prompts = User(), []

        async def model(
            context: Any, params: types.CreateMessageRequestParams
        ) -> types.CreateMessageResult:
            prompts.append(params.messages[0].model_dump()["content"]["text"])
            reply = types.TextContent(type="text", text="An overview.")
            return types.CreateMessageResult(role="assistant", content=reply, model="scripted")

        async with self.connect(elicitation_callback=user, sampling_callback=model) as client:
            result = await call(client, "analyze_note")
        self.assertEqual(result["analysis"], "An overview.")
        self.assertEqual(result["uri"], "note://mcp-overview")
        self.assertEqual([message[:7] for message in user.messages], ["[notes]"])
        (prompt,) = prompts
        self.assertIn((self.vault / "mcp-overview.md").read_text(), prompt)

    async def test_a_long_move_reports_progress(self) -> None:
        (self.vault / "hub.md").write_text("# Hub")
        for number in range(120):
            (self.vault / f"spoke-{number}.md").write_text("[[hub]]")
        steps: asyncio.Queue[tuple[float, float | None]] = asyncio.Queue()

        async def progress(progress: float, total: float | None, message: str | None) -> None:
            steps.put_nowait((progress, total))

        async with self.connect() as client:
            await call(client, "search_notes", query="hub")
            move = {"id": "hub", "to": "centre"}
            await client.call_tool("move_note", move, progress_callback=progress)
            (first, total), (second, _) = await steps.get(), await steps.get()
        self.assertLess(first, second)
        self.assertIn(total, range(240, 250))  # Each note is read, and then written.
        self.assertEqual((self.vault / "spoke-0.md").read_text(), "[[centre]]")

    async def test_a_subscriber_hears_of_an_edit(self) -> None:
        uri, file = "note://project-plan", self.vault / "project-plan.md"
        updated: asyncio.Queue[str] = asyncio.Queue()

        async def hear(message: object) -> None:
            if isinstance(message, types.ResourceUpdatedNotification):
                updated.put_nowait(message.params.uri)

        async with self.connect(message_handler=hear) as client:
            if self.mode == "legacy":
                await client.subscribe_resource(uri)
                file.write_text("# A new plan")
                self.assertEqual(await updated.get(), uri)
            else:
                async with client.listen(resource_subscriptions=[uri]) as changes:
                    file.write_text("# A new plan")
                    self.assertEqual(await anext(changes), ResourceUpdated(uri=uri))
            self.assertEqual(await read(client, uri), "# A new plan")


class StdioStateless(StdioWithSessions):
    mode = "auto"


class HttpWithSessions(StdioWithSessions):
    def server(self) -> str:
        return f"http://{self.http()[1]}/mcp"


class HttpStateless(HttpWithSessions):
    mode = "auto"
