"""Cases kept in the project, and other people's data that may lie beside it."""

import json
import lzma
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
FROZEN = ROOT / "tests" / "frozen"
OUTSIDE = ROOT.parent / "shared"
RECORDINGS = sorted((OUTSIDE / "recordings").glob("*.jsonl"))

needs_outside_data = pytest.mark.skipif(not RECORDINGS, reason="the recorded data is not beside the checkout")

HOSTILE = (
    "list[int] [/api/x] [@click=app.quit]x[/] [bold",
    "\x1b]0;owned\x07 \x1b[2J \x9b31m \x00 \x08",
    "left \u202eright\u2066 &#x202e;",
    "```python\nunclosed(",
    "~~~\n# heading\n",
    "<script>alert(1)</script> <img src=x onerror=y> <!-- Vec<String>",
    "# Heading\n\ntitle\n=====\n\n![x](http://localhost/x.png) [y](javascript:z)",
    '"] --> evil["x\nend\nclick n1 call x() %% ; | {a} `b`',
    "'); DROP TABLE events; -- $(touch owned) `id`",
)


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def write_jsonl(path, records, mode="w"):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open(mode, encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return path


def thaw(store, home):
    """A new home that holds that frozen store."""
    home.mkdir(exist_ok=True)
    (home / "think.db").write_bytes(lzma.decompress((FROZEN / store).read_bytes()))
    return home
