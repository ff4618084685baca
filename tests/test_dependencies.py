import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest

from tests.support.data import ROOT

# Imported only on the versions of Python that have it.
NEWER_STDLIB = ("compression",) if sys.version_info < (3, 14) else ("backports",)


def package_name(requirement):
    return re.sub(r"[-_.]+", "-", re.match(r"[\w.-]+", requirement)[0]).lower()


def imported_under(folder):
    for path in folder.rglob("*.py"):
        if "node_modules" in path.parts:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(("folder", "extras"), [("think_tui", ["meaning"]), ("tests", ["meaning", "test"])])
def test_every_imported_package_is_declared(folder, extras):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    optional = [each for extra in extras for each in project["optional-dependencies"][extra]]
    declared = set(map(package_name, project["dependencies"] + optional))
    providers = packages_distributions()
    modules = set(imported_under(ROOT / folder)) - sys.stdlib_module_names - {"think_tui", folder, *NEWER_STDLIB}
    assert modules
    assert {each for each in modules if declared.isdisjoint(map(package_name, providers.get(each, [each])))} == set()
