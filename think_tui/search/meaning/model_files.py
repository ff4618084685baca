"""Where the model for search by meaning lies, and fetching it."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from think_tui.config.home import make_folder
from think_tui.config.settings import SearchSettings
from think_tui.errors import ThinkError
from think_tui.text.display import shorten

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_PACKAGES = ("numpy", "onnxruntime", "tokenizers", "huggingface_hub")
_HOW_TO_INSTALL = (
    "Search by meaning needs the extra think-tui[meaning]. In a clone, run `pip install -e '.[meaning]'`. "
    "With uv, `uv tool install --force 'think-tui[meaning] @ git+URL'`."
)


class ModelFiles(NamedTuple):
    tokenizer: Path
    weights: Path


def usable(home: Path, settings: SearchSettings) -> ModelFiles | None:
    """Return the model's files if they and the extra are there. It fetches nothing."""
    files = _files_in(_folder(home, settings))
    return files if files and all(map(find_spec, _PACKAGES)) else None


def require(home: Path, settings: SearchSettings) -> ModelFiles:
    """Return the model's files, fetched now if need be. An error says what to install or to mend."""
    if not all(map(find_spec, _PACKAGES)):
        raise ThinkError(_HOW_TO_INSTALL)
    folder = _folder(home, settings)
    if not (settings.model_folder or _files_in(folder)):
        _fetch(folder)
    if (files := _files_in(folder)) is None:
        raise ThinkError(f"{folder} must hold {_TOKENIZER} and {_WEIGHTS[0]}, as {REPOSITORY} does.")
    return files


def _folder(home: Path, settings: SearchSettings) -> Path:
    return home / (os.path.expanduser(settings.model_folder) or f"models/{REPOSITORY.partition('/')[2]}")


def _files_in(folder: Path) -> ModelFiles | None:
    weights = next((folder / each for each in _WEIGHTS if os.path.isfile(folder / each)), None)
    return ModelFiles(folder / _TOKENIZER, weights) if weights and os.path.isfile(folder / _TOKENIZER) else None


def _fetch(folder: Path) -> None:
    """Download the two files. The library shows the progress of each, and leaves none half written."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Its other way to download keeps a cache outside our home, and gains nothing on two small files.
    os.environ.setdefault("HF_HUB_DISABLE_XET", "1")
    import httpx2
    from huggingface_hub import hf_hub_download

    make_folder(folder)
    print(f"think-tui: downloading {REPOSITORY} (23 MB) from Hugging Face to {folder}", file=sys.stderr)
    try:
        for name in (_WEIGHTS[0], _TOKENIZER):
            hf_hub_download(REPOSITORY, name, local_dir=folder, token=False)
    except (OSError, RuntimeError, httpx2.HTTPError) as error:
        raise ThinkError(
            f"Cannot download {REPOSITORY} from Hugging Face: {shorten(str(error), 160)} "
            "Try again, or name a folder that holds it as search.model_folder in config.toml."
        ) from error
