"""Gathers the licences of the crates inside the binary and inside its bundled plugins."""

import json
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PLUGINS = ["notedock-notes", "notedock-sales", "notedock-summaries", "notedock-documents"]
NOTICE = re.compile(r"licen[cs]e|copying|copyright|notice|unlicense", re.IGNORECASE)
NOT_BUILT = {"tests", "test", "examples", "benches", "fuzz", "testdata", ".github"}
SOURCE = {".rs", ".py", ".sh", ".json", ".toml", ".yml", ".html"}
HEAD = """\
Third-party notices

notedock and its bundled plugins contain the crates below, Rust's standard library (MIT OR
Apache-2.0) and SQLite (public domain). The source of each crate is at
https://crates.io/crates/NAME/VERSION. Their licence files follow the list, each text once.
"""


def cargo(*arguments: str) -> str:
    return subprocess.check_output(["cargo", *arguments, "--locked"], encoding="utf-8")


def linked(packages: list[str], target: str) -> set[tuple[str, str]]:
    """The name and version of each crate whose code may be in these packages."""
    tree = cargo(
        *("tree", "--edges=normal,no-proc-macro", "--prefix=none", f"--target={target}"),
        *(f"--package={package}" for package in packages),
    )
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def texts(crate: dict[str, Any]) -> Iterator[str]:
    """Its own licence files, and those of the code and data that it carries."""
    top = Path(crate["manifest_path"]).parent
    for file in sorted(top.rglob("*")):
        parts = file.relative_to(top).parts
        is_notice = any(NOTICE.search(part) for part in parts) and file.suffix not in SOURCE
        if is_notice and file.is_file() and NOT_BUILT.isdisjoint(parts):
            yield file.read_text(encoding="utf-8", errors="replace").strip()


def notices(target: str) -> str:
    wanted = linked(["notedock"], target) | linked(PLUGINS, "wasm32-unknown-unknown")
    listed, users = [], defaultdict(list)
    for crate in json.loads(cargo("metadata", "--format-version=1"))["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in wanted:
            name = f"{crate['name']} {crate['version']}"
            own = set(texts(crate))
            # With no file of its own, this is all that names its holders.
            holders = "" if own else f" By {', '.join(crate['authors']) or crate['repository']}."
            listed.append(f"{name}: {crate['license']}.{holders}")
            for text in sorted(own):
                users[text].append(name)
    sections = [f"{', '.join(names)}\n\n{text}\n" for text, names in users.items()]
    return f"\n{'=' * 79}\n".join([HEAD + "\n" + "\n".join(listed) + "\n", *sections])
