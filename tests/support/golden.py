import os


def check_golden(path, actual):
    """Compare with a kept file. `UPDATE_GOLDEN=1 pytest` rewrites it."""
    if os.environ.get("UPDATE_GOLDEN"):
        path.parent.mkdir(exist_ok=True)
        path.write_text(actual, encoding="utf-8")
    assert actual.splitlines() == path.read_text(encoding="utf-8").splitlines()
