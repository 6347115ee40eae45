"""Runs a command beside a scripted model, in a network namespace that has only loopback.

Usage: unshare --map-root-user --net python mock_model.py LOG COMMAND...

The model speaks the APIs of Anthropic, OpenAI and Google. It makes each of `CALLS`, and then ends
its turn. LOG gets the body of each request that offers it notedock's tools.
"""

import fcntl
import json
import re
import socket
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

PORT = 8700
CALLS = [("search_notes", {"query": "walrus"}), ("read_note", {"id": "chart.png"})]
LAST_WORDS = "That is all."

Json = dict[str, Any]
Call = tuple[str, str, Json] | None


def anthropic(call: Call) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": LAST_WORDS}
    if call:
        block = {"type": "tool_use", "id": call[0], "name": call[1], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[2])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    name = call[0] if call else "last"
    message = {"id": f"msg_{name}", "role": "assistant", "content": [], "usage": usage}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"type": "message", "model": "mock"}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(call: Call) -> list[Json]:
    words = [{"type": "output_text", "text": LAST_WORDS}]
    item: Json = {"type": "message", "role": "assistant", "content": words}
    if call:
        item = {"type": "function_call", "call_id": call[0], "arguments": json.dumps(call[2])}
        item |= {"name": call[1], "namespace": "mcp__notedock"}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response"}},
    ]


def google(call: Call) -> list[Json]:
    part: Json = {"text": LAST_WORDS}
    if call:
        part = {"functionCall": {"id": call[0], "name": call[1], "args": call[2]}}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


def next_call(body: str) -> Call:
    for number, (tool, arguments) in enumerate(CALLS):
        offered = re.search(rf'"name":\s*"(\w*{tool})"', body)
        if offered and f"scripted_{number}" not in body:
            return f"scripted_{number}", offered[1], arguments
    # Claude Code gives the model only the names of tools, until it asks for them.
    if f"mcp__notedock__{CALLS[0][0]}" in body and "scripted_" not in body:
        names = ",".join(f"mcp__notedock__{tool}" for tool, _ in CALLS)
        return "scripted_lookup", "ToolSearch", {"query": f"select:{names}"}
    return None


class Model(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if CALLS[0][0] in body:
            with open(sys.argv[1], "a", encoding="utf-8") as log:
                print(json.dumps(json.loads(body), ensure_ascii=False), file=log)
        speak = {"messages": anthropic, "responses": openai}.get(
            self.path.split("?")[0].split("/")[-1], google
        )
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in speak(next_call(body)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def main() -> int:
    set_flags, is_up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", is_up))
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.run(sys.argv[2:], check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
