#!/usr/bin/env python3
"""Measure how well search_notes ranks, on question sets in SQuAD's JSON format.

Each paragraph becomes a note with a meaningless file name, and each question one query. The score
is the mean reciprocal rank of the question's own note in the top ten (MRR@10).
"""

import argparse
import hashlib
import json
import lzma
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

TOP = 10


@dataclass
class QuestionSet:
    notes: dict[str, str]
    questions: list[tuple[str, str]]
    """Each question with the id of the note that answers it."""


def load(path: Path, whole_articles: bool) -> QuestionSet:
    raw = path.read_bytes()
    articles = json.loads(lzma.decompress(raw) if path.suffix == ".xz" else raw)["data"]
    result = QuestionSet({}, [])
    for article in articles:
        paragraphs = article["paragraphs"]
        for group in [paragraphs] if whole_articles else [[one] for one in paragraphs]:
            text = "\n\n".join(paragraph["context"] for paragraph in group) + "\n"
            letters = hashlib.sha256(text.encode()).digest()[:12]
            note = "".join(chr(ord("a") + byte % 26) for byte in letters)
            result.notes[note] = text
            result.questions += [(qa["question"], note) for one in group for qa in one["qas"]]
    return result


class Server:
    """A notedock server on stdio."""

    def __init__(self, command: list[str]) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.last_id = 0
        client = {"name": "mrr", "version": "1"}
        hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()

    def request(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        for line in self.process.stdout:
            reply = json.loads(line)
            if reply.get("id") != self.last_id or "method" in reply:
                continue
            if "error" in reply or reply["result"].get("isError"):
                sys.exit(f"{method} failed for {params}: {reply}")
            return reply["result"]
        sys.exit(f"the server ended before it answered {method}")

    def search(self, query: str) -> list[str]:
        call = {"name": "search_notes", "arguments": {"query": query, "limit": TOP}}
        return [hit["id"] for hit in self.request("tools/call", call)["structuredContent"]["hits"]]

    def close(self) -> None:
        self.process.communicate()


def serve(binary: Path, plugin: Path | None, notes: dict[str, str], scratch: Path) -> Server:
    (scratch / "vault").mkdir()
    for note, text in notes.items():
        (scratch / "vault" / f"{note}.md").write_text(text, encoding="utf-8")
    source = f"file = {json.dumps(str(plugin.resolve()))}" if plugin else 'bundled = "notes"'
    config = scratch / "settings" / "config.toml"
    config.parent.mkdir()
    config.write_text(f'[plugins.notes]\n{source}\nfolders.vault = {{ path = "../vault" }}\n')
    state = scratch / "state"
    return Server([str(binary), "serve", "--config", str(config), "--state-dir", str(state)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the notedock executable")
    parser.add_argument("sets", type=Path, nargs="+", help=".json or .json.xz files")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask each Nth question")
    parser.add_argument("--articles", action="store_true", help="make each article one long note")
    parser.add_argument(
        "--plugin", type=Path, help="a notes.wasm to use instead of the bundled one"
    )
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be 1 or more")
    for path in options.sets:
        data = load(path, options.articles)
        questions = data.questions[:: options.every]
        with tempfile.TemporaryDirectory() as scratch:
            server = serve(options.binary, options.plugin, data.notes, Path(scratch))
            answers = [(server.search(question), note) for question, note in questions]
            server.close()
        ranks = [hits.index(note) + 1 for hits, note in answers if note in hits]
        print(
            f"{path.name}: MRR@{TOP} {sum(1 / rank for rank in ranks) / len(questions):.4f}, "
            f"first {ranks.count(1) / len(questions):.3f}, "
            f"in the top {TOP} {len(ranks) / len(questions):.3f} "
            f"({len(questions)} questions, {len(data.notes)} notes)"
        )


if __name__ == "__main__":
    main()
