"""Makes Python import a project from its copy, though an editable install points at the original.

A bisect puts this folder on `PYTHONPATH`, so it runs in the project's own interpreter, which may be an old one.
"""

import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import module_from_spec

_ORIGINAL = os.path.join(os.environ.get("THINK_TUI_BISECT_ORIGINAL", ""), "")
_COPY = os.path.join(os.environ.get("THINK_TUI_BISECT_COPY", ""), "")
_INSTALLED = ("site-packages", "dist-packages")


def _in_the_copy(path: str) -> str:
    """The same path in the copy, unless it lies outside the project, or in an environment inside it."""
    real = os.path.join(os.path.realpath(path), "")
    prefixes = (os.path.join(os.path.realpath(each), "") for each in (sys.prefix, sys.base_prefix))
    is_installed = any(each in real.split(os.sep) for each in _INSTALLED)
    is_of_python = any(real.startswith(each) and len(each) > len(_ORIGINAL) for each in prefixes)
    if not real.startswith(_ORIGINAL) or is_installed or is_of_python:
        return path
    return os.path.normpath(_COPY + real[len(_ORIGINAL) :])


class _CopyFinder:
    """Stands after the finder of paths, and before those that an editable install adds."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> "ModuleSpec | None":
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None  # type: ignore[arg-type]
            if spec is None:
                continue
            if not (spec.has_location and spec.origin) or _in_the_copy(spec.origin) == spec.origin:
                return spec
            folder = os.path.dirname(_in_the_copy(spec.origin))
            found = PathFinder.find_spec(name, [os.path.dirname(folder) if spec.submodule_search_locations else folder])
            if found is None:
                raise ModuleNotFoundError(f"No module named {name!r} at this point", name=name)
            return found
        return None


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    spec = PathFinder.find_spec(__name__, [each for each in sys.path if os.path.abspath(each) != here])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if _ORIGINAL and _COPY:
    _own = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [each if each == _own or not os.path.isabs(each) else _in_the_copy(each) for each in sys.path]
    _usual = [each for each in sys.meta_path if getattr(each, "__module__", "").startswith("_frozen_importlib")]
    sys.meta_path[:] = [*_usual, _CopyFinder(), *(each for each in sys.meta_path if each not in _usual)]
    _run_the_one_that_this_hides()
