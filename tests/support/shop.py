"""A small project in git, with a test that passes and a script that breaks it without naming the file."""

import os
import subprocess
import sys
from pathlib import Path

SHOP = "RATE = 0.2\n\n\ndef total(net):\n    return round(net * (1 + RATE), 2)\n"
FILES = {
    "shop.py": SHOP,
    "test_shop.py": (
        "import unittest\n\nfrom shop import total\n\n\nclass Shop(unittest.TestCase):\n"
        "    def test_total(self):\n        self.assertEqual(total(10), 12)\n"
    ),
    "tidy.py": (
        "from pathlib import Path\n\nfor file in Path().glob('s*.py'):\n"
        "    file.write_text(file.read_text().replace('0.2', '0.3'))\n"
    ),
    ".gitignore": "*.log\n",
}
CHECK = f"{sys.executable} -B -m unittest"
TIDY = f"{sys.executable} tidy.py"
GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "Test"), ("EMAIL", "test@example.invalid"))
}


def git(folder, *words, feed=None):
    ran = subprocess.run(["git", *words], cwd=folder, env=os.environ | GIT_IDENTITY, capture_output=True, input=feed)
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.decode()


def write_files(folder, files):
    for name, text in files.items():
        Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
        Path(folder, name).write_bytes(text.encode() if isinstance(text, str) else text)


def make_repository(folder, files=FILES):
    write_files(folder, files)
    git(folder, "init", "-q", "-b", "main")
    git(folder, "add", "-A")
    git(folder, "-c", "gc.auto=0", "commit", "-qm", "Start")
    return Path(folder)
