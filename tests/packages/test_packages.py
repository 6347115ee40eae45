"""Unpacks each package outside the checkout, and uses it with no Rust. `just dist` runs these."""

import hashlib
import itertools
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

PROJECT = Path(__file__).resolve().parents[2]
WORK = PROJECT / "target" / "packaging"
MCPB = WORK / "node_modules" / "@anthropic-ai" / "mcpb" / "dist"
TARGET = os.environ["TARGET"]
IS_WINDOWS = "windows" in TARGET
WINE = ["bash", str(PROJECT / ".ci/wine"), "--"] if IS_WINDOWS and sys.platform == "linux" else []
META = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
}


def package(ending: str) -> Path:
    return max((WORK / "packages").glob(f"notedock-*-{TARGET}{ending}"), key=os.path.getmtime)


ARCHIVE = package(".zip" if IS_WINDOWS else ".tar.gz")
BUNDLE = package(".mcpb")


class Packages(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.folder = Path(self.enterContext(scratch)).resolve()
        self.vault = shutil.copytree(PROJECT / "notes", self.folder / "내 노트")
        # No compiler can run in this, so a plugin loads only if the package brought its code.
        (self.folder / "config.toml").write_text("limits.compile_time = '1ms'")

    def unpack_archive(self) -> Path:
        shutil.unpack_archive(ARCHIVE, self.folder / "archive")
        (top,) = (self.folder / "archive").iterdir()
        return top / ("notedock.exe" if IS_WINDOWS else "notedock")

    def start(self, command: list[str]) -> Callable[..., Any]:
        """Starts a server, and gives a function that makes a request of it."""
        kept = {name: os.environ[name] for name in ("SYSTEMROOT", "TEMP") if name in os.environ}
        server = subprocess.Popen(
            [*WINE, *command, "--config=config.toml", "--state-dir=state"],
            cwd=self.folder,
            env=kept | {"HOME": str(self.folder), "PATH": os.defpath if WINE else ""},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )
        self.enterContext(server)
        numbers = itertools.count()

        def request(method: str, **params: Any) -> Any:
            assert server.stdin and server.stdout
            number = next(numbers)
            message = {"jsonrpc": "2.0", "id": number, "method": method}
            print(json.dumps(message | {"params": params | {"_meta": META}}), file=server.stdin)
            server.stdin.flush()
            answer = next(one for one in map(json.loads, server.stdout) if one.get("id") == number)
            self.assertNotIn("error", answer)
            self.assertFalse(answer["result"].get("isError"), answer)
            return answer["result"]

        return request

    def do_main_job(self, request: Callable[..., Any]) -> list[str]:
        """Gives the names of the tools."""
        self.assertTrue(request("prompts/get", name="weekly_notes_summary")["messages"])
        found = request(
            "tools/call", name="search_notes", arguments={"query": "토큰을 갱신하려면?"}
        )
        read = request("resources/read", uri=found["structuredContent"]["hits"][0]["uri"])
        note = (self.vault / "oauth-refresh-token.md").read_text("utf-8")
        self.assertEqual(read["contents"][0]["text"], note)
        return [tool["name"] for tool in request("tools/list")["tools"]]

    def start_bundle(self, **settings: str | bool) -> Callable[..., Any]:
        folder = self.folder / "bundle"
        subprocess.run(["node", MCPB / "cli" / "cli.js", "unpack", BUNDLE, folder], check=True)
        # As Claude Desktop may leave it.
        for binary in folder.glob("notedock"):
            binary.chmod(0o600)
        script, chosen = Path(__file__).with_name("settings.cjs"), {"notes": str(self.vault)}
        arguments = [MCPB / "shared" / "config.js", folder, json.dumps(chosen | settings)]
        return self.start(
            json.loads(subprocess.check_output(["node", script, *map(str, arguments)]))
        )

    def test_the_checksums_hold(self) -> None:
        for file in (ARCHIVE, BUNDLE):
            line = f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.name}\n"
            self.assertEqual(Path(f"{file}.sha256").read_text(), line)

    def test_the_archive_does_the_main_job_and_has_the_notices(self) -> None:
        binary = self.unpack_archive()
        self.assertIn("get_sales_summary", self.do_main_job(self.start([str(binary), "serve"])))
        notices = binary.with_name("THIRD-PARTY-NOTICES.txt").read_text("utf-8")
        for part in ("\nwasmtime ", "\ncalamine ", "LLVM Exceptions"):
            self.assertIn(part, notices)

    def test_the_docs_link_only_to_files_that_the_archive_has(self) -> None:
        pages = list(self.unpack_archive().parent.rglob("*.md"))
        self.assertGreater(len(pages), 10)
        for page in pages:
            prose = re.sub(r"(?s)```.*?```|`[^`]*`", "", page.read_text("utf-8"))
            for link in re.findall(r"\]\(([^#):]+)[#)]", prose):
                self.assertTrue((page.parent / link).exists(), f"{page.name}: {link}")

    def test_the_bundle_only_reads_notes_by_default(self) -> None:
        tools = self.do_main_job(self.start_bundle())
        self.assertTrue({"edit_note", "search"}.isdisjoint(tools), tools)

    def test_the_bundle_takes_documents_and_writing(self) -> None:
        papers = self.folder / "papers"
        papers.mkdir()
        shutil.copy(PROJECT / "tests/e2e/documents/files/report.pdf", papers)
        request = self.start_bundle(documents=str(papers), write=True)
        found = request("tools/call", name="search", arguments={"query": "file:report.pdf"})
        hits = found["structuredContent"]["hits"]
        self.assertEqual([hit["id"] for hit in hits], ["doc://report.pdf"])
        request("tools/call", name="create_note", arguments={"id": "새 노트", "text": "내용"})
        self.assertEqual((self.vault / "새 노트.md").read_text("utf-8"), "내용")

    @unittest.skipUnless("linux" in TARGET, "not built for Linux")
    def test_the_linux_binary_needs_no_glibc_after_2_28(self) -> None:
        needs = subprocess.check_output(
            ["readelf", "--version-info", self.unpack_archive()], text=True
        )
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))), 28)
