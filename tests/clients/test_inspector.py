"""The main job, through MCP Inspector's command line."""

import json
import os
import subprocess
from typing import Any

from support import NOTEDOCK, PATIENCE, Scratch


class Inspector(Scratch):
    def ask(self, method: str, *options: str) -> Any:
        # Inspector declares roots and names none, which would leave the vault out of reach.
        server = [NOTEDOCK, *self.serve(), "--roots", "ignore"]
        ran = subprocess.run(
            ["mcp-inspector", "--cli", *server, "--", "--method", method, *options],
            env={**os.environ, "HOME": str(self.folder)},
            capture_output=True,
            text=True,
            timeout=PATIENCE,
        )
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        return json.loads(ran.stdout)

    def read(self, uri: str) -> Any:
        return self.ask("resources/read", "--uri", uri)["contents"][0]["text"]

    def test_it_gets_the_prompt_then_lists_searches_and_reads(self) -> None:
        # Inspector's own time limits leave too little for compiling the plugins.
        subprocess.run([NOTEDOCK, "list", *self.serve()[1:]], check=True, capture_output=True)
        prompt = self.ask(
            "prompts/get", "--prompt-name", "weekly_notes_summary", "--prompt-args", "focus=OAuth"
        )
        for part in ["note://index", "search_notes", "OAuth"]:
            self.assertIn(part, prompt["messages"][0]["content"]["text"])

        index = json.loads(self.read("note://index"))
        self.assertEqual(index["total"], len(list(self.vault.rglob("*.md"))))

        found = self.ask(
            "tools/call", "--tool-name", "search_notes", "--tool-arg", "query=토큰 갱신", "limit=1"
        )
        (hit,) = found["structuredContent"]["hits"]
        self.assertEqual(hit["id"], "oauth-refresh-token")
        self.assertEqual(self.read(hit["uri"]), (self.vault / hit["path"]).read_text())
