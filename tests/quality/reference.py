#!/usr/bin/env python3
"""Compare `notedock model embed` with the vectors that sentence-transformers gives.

reference.json holds those, times 1,000, so that the comparison needs no PyTorch. --record adds a
model's, and needs sentence-transformers.
"""

import argparse
import importlib
import json
import math
import subprocess
import sys
from pathlib import Path

LEAST_COSINE = 0.98
REFERENCE = Path(__file__).with_name("reference.json")
TEXTS = [
    "refund",
    "Why did the nightly backup of OPS-0042 fail? See restore_all(), v2.1.",
    "어제 회의에서 환불 정책을 바꾸기로 했다. 담당자는 금요일까지 공지를 쓴다.",
    "周末去山里看了红叶，回来的路上堵了三个小时。",
    "Ｃａｆé naïve ⏳ Größe, привет ファイルを復元する",
    " ".join(f"Step {number} of the move is to pack one more box." for number in range(70)),
]


def cosine(ours: list[float], theirs: list[float]) -> float:
    return sum(a * b for a, b in zip(ours, theirs, strict=True)) / (
        math.hypot(*ours) * math.hypot(*theirs)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the notedock executable")
    parser.add_argument("model", type=Path, help="a model's folder, under its name on the hub")
    parser.add_argument("--record", action="store_true")
    options = parser.parse_args()
    known = json.loads(REFERENCE.read_text())
    if options.record:
        library = importlib.import_module("sentence_transformers")
        model = library.SentenceTransformer(str(options.model)).float()
        vectors = model.encode(TEXTS, normalize_embeddings=True).tolist()
        known[options.model.name] = [[round(1000 * value) for value in one] for one in vectors]
        REFERENCE.write_text(json.dumps(known, separators=(",", ":")) + "\n")
    command = [options.binary, "model", "embed", "--model", options.model]
    printed = subprocess.check_output(command, input="\n".join(TEXTS), encoding="utf-8")
    ours = [json.loads(line)["vector"] for line in printed.splitlines()]
    least = min(cosine(*pair) for pair in zip(ours, known[options.model.name], strict=True))
    print(f"{options.model.name}: the least cosine with sentence-transformers is {least:.4f}")
    if least < LEAST_COSINE:
        sys.exit(f"that is below {LEAST_COSINE}")


if __name__ == "__main__":
    main()
