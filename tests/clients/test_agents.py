"""Claude Code, Codex and Gemini CLI each take a whole turn, with the entry that `connect` wrote.

Their settings are the defaults, but for where the model is and that the user allows the calls.
They run with no network but loopback, as they may call home whatever their settings say.
"""

import base64
import json
import os
import shlex
import subprocess
import sys

import mock_model
from support import NOTEDOCK, PATIENCE, Scratch

MODEL = f"http://127.0.0.1:{mock_model.PORT}"
# One pixel.
PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"
PROVIDER = f'{{name = "mock", base_url = "{MODEL}/v1", wire_api = "responses"}}'
TURNS = {
    "claude-code": "claude -p Look --allowedTools mcp__notedock",
    "codex": "codex exec --skip-git-repo-check -m mock -c model_provider=mock "
    f"-c 'model_providers.mock={PROVIDER}' Look",
    "gemini": "gemini --model gemini-2.5-pro --approval-mode yolo --prompt Look",
}


class OverStdio(Scratch):
    def setUp(self) -> None:
        super().setUp()
        (self.vault / "sea.md").write_text("The walrus weighs 1,200 kg.")
        (self.vault / "chart.png").write_bytes(base64.b64decode(PNG))
        (self.folder / "project").mkdir()
        self.home = self.folder / "home"
        (self.home / ".gemini").mkdir(parents=True)
        sign_in = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        (self.home / ".gemini/settings.json").write_text(json.dumps(sign_in))
        self.variables = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "ANTHROPIC_BASE_URL": MODEL,
            "ANTHROPIC_API_KEY": "mock",
            "GOOGLE_GEMINI_BASE_URL": MODEL,
            "GEMINI_API_KEY": "mock",
        }

    def output(self, *command: str) -> str:
        ran = subprocess.run(
            command,
            cwd=self.folder / "project",
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        self.assertEqual(ran.returncode, 0, ran.stdout)
        return ran.stdout

    def script(self, client: str, then: str) -> str:
        """Connects the client, and then runs a command."""
        connect = [NOTEDOCK, "connect", client, "--install", *self.serve()[1:]]
        return f"{shlex.join(connect)} && {then}"

    def offline(self, script: str) -> str:
        model = (sys.executable, mock_model.__file__, str(self.folder / "requests.jsonl"))
        return self.output("unshare", "--map-root-user", "--net", *model, "sh", "-c", script)

    def check_turn(self, client: str) -> None:
        said = self.offline(self.script(client, TURNS[client]))
        self.assertIn("The server works", said)
        self.assertIn(mock_model.LAST_WORDS, said)
        first, *_, last = (self.folder / "requests.jsonl").read_text().splitlines()
        for part in ["Search before you answer", "edit_note", "query_tables"]:
            self.assertTrue(part in first, f"the model is not given `{part}`")
        for part in ["weighs 1,200 kg", PNG]:
            self.assertTrue(part in last, f"the model is not given `{part}`: {last[-3000:]}")

    def test_claude_code(self) -> None:
        self.check_turn("claude-code")

    def test_codex(self) -> None:
        self.check_turn("codex")

    def test_gemini_once_its_folder_is_trusted(self) -> None:
        said = self.offline(self.script("gemini", "gemini mcp list"))
        self.assertIn("Trust folder", said)
        self.assertRegex(said, r"notedock.* - Disabled")
        trusted = {str(self.folder / "project"): "TRUST_FOLDER"}
        (self.home / ".gemini/trustedFolders.json").write_text(json.dumps(trusted))
        self.check_turn("gemini")


class OverHttp(OverStdio):
    def setUp(self) -> None:
        super().setUp()
        made = self.output(NOTEDOCK, "token", "add", "ana", *self.serve()[1:])
        self.variables["NOTEDOCK_TOKEN"] = made.splitlines()[0]

    def script(self, client: str, then: str) -> str:
        serve = shlex.join([NOTEDOCK, *self.serve(), "--roots=narrow", "--http=127.0.0.1:8787"])
        connect = [NOTEDOCK, "connect", client, "--install", "--url", "http://127.0.0.1:8787"]
        return f"""{serve} > ../server.log 2>&1 & trap "kill $!" EXIT
            until grep -qs listening ../server.log; do sleep 0.1; done
            {shlex.join(connect)} && ! grep -rq "$NOTEDOCK_TOKEN" ~ && {then}"""
