#!/usr/bin/env python3
"""Measure how well search_notes ranks, on question sets in SQuAD's JSON format.

Each paragraph becomes a note with a meaningless file name, and each question one query. The score
is the mean reciprocal rank of the question's own note in the top ten (MRR@10).

With --sources, the same notes are also dealt out over several vaults, article by article, and the
host's `search` is asked.

A set may also be {"notes": {path: text}, "questions": [{"query": text, "relevant": [path]}]}. The
rank is then that of the first relevant note.

With --passages, the passages of all hits are ranked by their scores, and one counts only if it is
on a line that answers the question. Each article is then one note, with a paragraph on every other
line. In the other kind of set, each question gives those lines as "lines".

With --cut, the notes of such a set are cut into short ones, and any that has one of those lines
counts. That is the score to reach with --passages.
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
MOST_LOST_BY_SPLITTING = 0.01


@dataclass
class QuestionSet:
    notes: dict[str, tuple[int, str]]
    """By id: the number of its article, and its text."""
    questions: list[tuple[str, set[str], set[int]]]
    """Each question with the ids of the notes that answer it, and the lines there."""


def meaningless_name(seed: str) -> str:
    letters = hashlib.sha256(seed.encode()).digest()[:12]
    return "".join(chr(ord("a") + byte % 26) for byte in letters)


def load(path: Path, whole_articles: bool) -> QuestionSet:
    raw = path.read_bytes()
    data = json.loads(lzma.decompress(raw) if path.suffix == ".xz" else raw)
    result = QuestionSet({}, [])
    for number, (name, text) in enumerate(data.get("notes", {}).items()):
        result.notes[Path(name).stem] = (number, text)
    for one in data.get("questions", []):
        notes = {Path(name).stem for name in one["relevant"]}
        result.questions.append((one["query"], notes, set(one.get("lines", []))))
    for number, article in enumerate(data.get("data", [])):
        paragraphs = article["paragraphs"]
        for group in [paragraphs] if whole_articles else [[one] for one in paragraphs]:
            text = "\n\n".join(paragraph["context"] for paragraph in group) + "\n"
            note = meaningless_name(text)
            result.notes[note] = (number, text)
            line = 1
            for one in group:
                end = line + one["context"].count("\n") + 1
                lines = set(range(line, end))
                result.questions += [(qa["question"], {note}, lines) for qa in one["qas"]]
                line = end + 1
    return result


def cut(whole: QuestionSet, least: int) -> QuestionSet:
    """Ends a note after each line that brings it to `least` characters."""
    result = QuestionSet({}, [])
    holders: dict[tuple[str, int], str] = {}
    for note, (article, text) in whole.notes.items():
        name = ""
        for number, line in enumerate(text.split("\n"), 1):
            if not name or (line and len(result.notes[name][1]) >= least):
                name = meaningless_name(f"{note}:{number}")
            result.notes[name] = (article, result.notes.get(name, (0, ""))[1] + line + "\n")
            holders[note, number] = name
    for question, notes, lines in whole.questions:
        places = holders.keys() & {(note, line) for note in notes for line in lines}
        result.questions.append((question, {holders[place] for place in places}, set()))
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

    def search(self, tool: str, query: str, by_passage: bool) -> list[tuple[str, int]]:
        """The note and the line of each of the best hits, or of the best passages."""
        call = {"name": tool, "arguments": {"query": query, "limit": TOP}}
        hits = self.request("tools/call", call)["structuredContent"]["hits"]
        found = [(hit, one) for hit in hits for one in hit["passages"][: None if by_passage else 1]]
        if by_passage:
            found.sort(key=lambda pair: -pair[1]["score"])
        return [(hit["id"].rpartition("/")[2], one["line"]) for hit, one in found[:TOP]]

    def close(self) -> None:
        self.process.communicate()


def serve(options: argparse.Namespace, data: QuestionSet, sources: int, scratch: Path) -> Server:
    plugin = options.plugin and json.dumps(str(options.plugin.resolve()))
    config = 'limits.source_time = "10m"\n'
    for number in range(sources):
        (scratch / f"vault{number}").mkdir()
        config += f"[plugins.vault{number}]\n" if number else "[plugins.notes]\n"
        config += f"file = {plugin}\n" if plugin else 'bundled = "notes"\n'
        config += f'prefix = "v{number}_"\nscheme = "v{number}"\n' if number else ""
        config += f'folders.vault = "../vault{number}"\n'
    for note, (article, text) in data.notes.items():
        (scratch / f"vault{article % sources}" / f"{note}.md").write_text(text, encoding="utf-8")
    file = scratch / "settings" / "config.toml"
    file.parent.mkdir(exist_ok=True)
    file.write_text(config)
    flags = ["--config", str(file), "--state-dir", str(options.state)]
    if options.model:
        flags += ["--model", str(options.model)]
    subprocess.run([options.binary, "index", *flags], check=True, stdout=subprocess.DEVNULL)
    return Server([str(options.binary), "serve", *flags])


def measure(options: argparse.Namespace, name: str, data: QuestionSet, sources: int) -> float:
    questions = data.questions[:: options.every]
    tool = "search" if sources > 1 else "search_notes"
    with tempfile.TemporaryDirectory() as scratch:
        server = serve(options, data, sources, Path(scratch))
        ranks = []
        for question, notes, lines in questions:
            for rank, (note, line) in enumerate(server.search(tool, question, options.passages), 1):
                if note in notes and (line in lines or not options.passages):
                    ranks.append(rank)
                    break
        server.close()
    score = sum(1 / rank for rank in ranks) / len(questions)
    print(
        f"{name}{f' in {sources} sources' if sources > 1 else ''}: MRR@{TOP} {score:.4f}, "
        f"first {ranks.count(1) / len(questions):.3f}, "
        f"in the top {TOP} {len(ranks) / len(questions):.3f} "
        f"({len(questions)} questions, {len(data.notes)} notes)",
        flush=True,
    )
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the notedock executable")
    parser.add_argument("sets", type=Path, nargs="+", help=".json or .json.xz files")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask each Nth question")
    parser.add_argument("--articles", action="store_true", help="make each article one long note")
    parser.add_argument("--passages", action="store_true", help="require the right line")
    parser.add_argument("--cut", type=int, metavar="N", help="cut notes at N characters")
    parser.add_argument(
        "--plugin", type=Path, help="a notes.wasm to use instead of the bundled one"
    )
    parser.add_argument("--model", type=Path, help="a model's folder, to search by meaning too")
    parser.add_argument("--sources", type=int, default=1, metavar="N", help="also split N ways")
    parser.add_argument("--at-least", type=float, default=0, metavar="MRR", help="fail below this")
    options = parser.parse_args()
    if options.every < 1:
        parser.error("--every must be 1 or more")
    with tempfile.TemporaryDirectory() as options.state:
        for path in options.sets:
            data = load(path, options.articles or options.passages)
            if options.cut:
                data = cut(data, options.cut)
            whole = measure(options, path.name, data, 1)
            if whole < options.at_least:
                sys.exit(f"{path.name} is below {options.at_least}")
            if options.sources > 1:
                split = measure(options, path.name, data, options.sources)
                if whole - split > MOST_LOST_BY_SPLITTING:
                    sys.exit(f"{path.name} loses more than {MOST_LOST_BY_SPLITTING} by being split")


if __name__ == "__main__":
    main()
