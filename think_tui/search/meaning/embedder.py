"""Turning a text into vectors that lie close together for texts that mean the same."""

import os
import zlib

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from think_tui.errors import ThinkError
from think_tui.search.meaning.model_files import ModelFiles
from think_tui.text.display import mend, shorten

# The model was trained on texts of up to 128 tokens, so a longer one gets a vector for each stretch.
_STRETCH_TOKENS = 126
_MOST_STRETCHES = 8
_MOST_CHARS = 8000


class Embedder:
    """One loaded model, which any thread may use. `name` differs for another model, whose vectors do not compare."""

    def __init__(self, files: ModelFiles) -> None:
        # Unless this is set before its import, the library keeps a device id and reports its use to its maker.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # It works beside an agent and its builds.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        onnxruntime.disable_telemetry_events()
        try:
            weights = files.weights.read_bytes()
            self.name = f"{zlib.crc32(weights):08x}"
            self._tokenizer = Tokenizer.from_file(str(files.tokenizer)).compile()
            self._model = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])
            self._inputs = {each.name for each in self._model.get_inputs()}
            self.size = self.vectors("a test").shape[1]
        # Both libraries raise classes that come straight from `Exception`.
        except Exception as error:
            raise ThinkError(
                f"The model in {files.tokenizer.parent} cannot be used: {shorten(str(error), 160)} "
                "Delete that folder to download it again, or name another."
            ) from error

    def vectors(self, text: str) -> NDArray[np.float32]:
        """Return a vector of length 1 for each stretch of the text."""
        opening, *tokens, closing = self._tokenizer.encode(mend(text[:_MOST_CHARS]), padding=None, truncation=None).ids
        tokens = tokens[: _STRETCH_TOKENS * _MOST_STRETCHES]
        stretches = np.array_split(np.array(tokens, np.int64), max(1, -(-len(tokens) // _STRETCH_TOKENS)))
        return np.stack([self._vector([opening, *each, closing]) for each in stretches])

    def _vector(self, tokens: list[int]) -> NDArray[np.float32]:
        # One at a time: the model scales its integers by the batch, so a text's vector would depend on its neighbours.
        ids = np.array([tokens], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._model.run(None, {name: given[name] for name in self._inputs})[0][0].mean(axis=0)
        vector: NDArray[np.float32] = (mean / np.linalg.norm(mean)).astype(np.float32)
        return vector
