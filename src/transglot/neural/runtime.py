"""A model folder on ONNX Runtime, behind the interface that search drives."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from transglot.neural.alignment import Floats
from transglot.neural.config import DECODER_FILE, ENCODER_FILE, ModelConfig, read_manifest
from transglot.neural.inputs import Sources
from transglot.neural.vocabulary import PAD, Ids

_MOST_THREADS = 4  # the matrices of one decoding step are too small for more
_ERRORS_ONLY = 3


def layer_names(prefix: str, config: ModelConfig) -> list[str]:
    return [f"{prefix}_{part}_{n}" for n in range(config.decoder_layers) for part in ("keys", "values")]


class _Graph:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        options.intra_op_num_threads = min(cores, _MOST_THREADS)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.add_session_config_entry("session.set_denormal_as_zero", "1")
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        self._inputs = [
            given.name for given in self._session.get_inputs()
        ]  # export drops those that go unused

    def __call__(self, inputs: dict[str, Any]) -> list[Floats]:
        outputs: list[Floats] = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return outputs


class OnnxNetwork:
    def __init__(self, folder: Path) -> None:
        self.config = read_manifest(folder).model
        self._encoder, self._decoder = _Graph(folder / ENCODER_FILE), _Graph(folder / DECODER_FILE)

    def start(self, sources: Sources, targets: Ids, beam: int) -> "_OnnxDecoding":
        distances = None if sources.distances is None else sources.distances.astype(np.int64)
        memories = self._encoder(
            {
                "ids": sources.ids,
                "languages": sources.languages,
                "blocks": sources.blocks,
                "distances": distances,
            }
        )
        by_sentence = dict(zip(layer_names("memory", self.config), memories, strict=True))
        return _OnnxDecoding(
            self._decoder,
            self.config,
            {"present": sources.ids != PAD, **by_sentence},
            np.repeat(targets, beam),
        )


class _OnnxDecoding:
    def __init__(
        self, decoder: _Graph, config: ModelConfig, by_sentence: dict[str, NDArray[Any]], targets: Ids
    ) -> None:
        self._decoder, self._by_sentence, self._position = decoder, by_sentence, 0
        self._past_names = layer_names("past", config)
        nothing = np.zeros((len(targets), config.heads, 0, config.head_size), np.float32)
        self._by_row: dict[str, NDArray[Any]] = {
            "languages": targets,
            **dict.fromkeys(self._past_names, nothing),
        }

    def step(self, tokens: Ids, nesting: Ids, alignment: Floats) -> Floats:
        given = {
            "ids": tokens.reshape(-1, 1),
            "nesting": nesting.reshape(-1, 1, 2),
            "position": np.array([self._position]),
            "alignment": alignment,
        }
        log_probabilities, *known = self._decoder(given | self._by_sentence | self._by_row)
        self._by_row.update(zip(self._past_names, known, strict=True))
        self._position += 1
        return log_probabilities.reshape(*tokens.shape, -1)

    def select(self, sentences: Ids | None, rows: Ids) -> None:
        self._by_row = {name: array[rows] for name, array in self._by_row.items()}
        if sentences is not None:
            self._by_sentence = {name: array[sentences] for name, array in self._by_sentence.items()}
