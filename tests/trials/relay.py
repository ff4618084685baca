"""Stands between a client and the scripted model, which issues one call at a time, and splits a call in two."""

import json
import os
import re
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

MODEL_PORT, PORT = 8901, 8902
URL = f"http://127.0.0.1:{PORT}"
TOGETHER = " #together# "
# How Copilot CLI, opencode 2 and Qwen Code ask for a summary.
_COMPACTS = (
    b"The history is being compacted",
    b"You MUST summarize the conv",
    b"You are the component that summarizes",
)
_replies = count(1)


def halves(arguments):
    key, commands = next(iter(arguments.items()))
    return [arguments | {key: each} for each in commands.split(TOGETHER)]


def split(events):
    if "candidates" in events[0]:
        parts = events[0]["candidates"][0]["content"]["parts"]
        call = parts.pop()["functionCall"]
        parts += [{"functionCall": {**call, "args": each}} for each in halves(call["args"])]
        return events
    at = next(at for at, event in enumerate(events) if TOGETHER in json.dumps(event))
    if item := events[at].get("item"):
        items = [
            {**item, "call_id": f"{item['call_id']}_{place}", "arguments": json.dumps(each)}
            for place, each in enumerate(halves(json.loads(item["arguments"])))
        ]
        return [*events[:at], *({**events[at], "item": each} for each in items), *events[at + 1 :]]
    start, delta, stop = events[at - 1 : at + 2]
    blocks = []
    for place, each in enumerate(halves(json.loads(delta["delta"]["partial_json"]))):
        index, block = {"index": start["index"] + place}, start["content_block"]
        blocks.append({**start, **index, "content_block": {**block, "id": f"{block['id']}_{place}"}})
        blocks.append({**delta, **index, "delta": {**delta["delta"], "partial_json": json.dumps(each)}})
        blocks.append({**stop, **index})
    return [*events[: at - 1], *blocks, *events[at + 2 :]]


def summary_for(request):
    """A summary in the form that the request asks for."""
    if b"state_snapshot" in request:
        return "<state_snapshot>WordSummary</state_snapshot>"
    headings = re.findall(r"(?m)^#{2,3} .+", json.loads(request)["messages"][-1]["content"][-1].get("text", ""))
    return "\n".join(f"{each}\nWordSummary" for each in headings) or "WordSummary"


class Relay(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        model = HTTPConnection("127.0.0.1", MODEL_PORT)
        request = self.rfile.read(int(self.headers["content-length"]))
        if is_for_a_summary := any(each in request for each in _COMPACTS):
            # With tools on offer, the script would spend a turn on it.
            request = json.dumps(json.loads(request) | {"tools": []}).encode()
        model.request("POST", self.path, request)
        reply = model.getresponse()
        # The script numbers its calls by the results that it is shown, so anew after a compaction.
        body = re.sub(r'("id": "toolu_|"call_id": "c)(?=\d)', rf"\g<1>{next(_replies)}x", reply.read().decode())
        if is_for_a_summary or (":generateContent" in self.path and b"state_snapshot" in request):
            body = body.replace('"done"', json.dumps(summary_for(request)))
        if _COMPACTS[-1] in request:
            # Qwen Code works out what the summary has saved from this request's count.
            body = body.replace('"input_tokens": 1,', '"input_tokens": 990000,')
        if TOGETHER in body:
            events = split([json.loads(line[6:]) for line in body.splitlines() if line.startswith("data: ")])
            body = "".join(
                (f"event: {each['type']}\n" if "type" in each else "") + f"data: {json.dumps(each)}\n\n"
                for each in events
            )
        self.send_response(reply.status)
        self.send_header("content-type", reply.getheader("content-type"))
        self.end_headers()
        self.wfile.write(body.encode())


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", PORT), Relay)
    # It returns once the port is open. The trial's process namespace ends the child.
    if not os.fork():
        server.serve_forever()
