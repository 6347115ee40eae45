"""The real Gemini CLI starts the server that `connect --install` put into its config."""

import json
import os
import subprocess

from support import NOTEDOCK, PATIENCE, Scratch

SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "security": {"folderTrust": {"enabled": False}},
}


class Gemini(Scratch):
    def output(self, *command: str) -> str:
        return subprocess.run(
            command,
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder / "home")},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE,
            check=True,
        ).stdout

    def test_it_connects_until_notedock_is_uninstalled(self) -> None:
        (self.folder / "home/.gemini").mkdir(parents=True)
        (self.folder / "home/.gemini/settings.json").write_text(json.dumps(SETTINGS))
        self.output(NOTEDOCK, "connect", "gemini", "--install", *self.serve()[1:])
        # With no network at all, as it may call home whatever its settings say.
        listing = ("unshare", "--map-root-user", "--net", "gemini", "mcp", "list")
        self.assertRegex(self.output(*listing), r"notedock.* - Connected")
        self.output(NOTEDOCK, "connect", "gemini", "--uninstall")
        self.assertNotIn("notedock", self.output(*listing))
