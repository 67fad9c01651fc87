"""A model folder on ONNX Runtime, behind the interfaces that search and drafting drive."""

from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import safetensors.numpy

from transglot.machine import cores
from transglot.neural.alignment import Floats
from transglot.neural.config import MASKED, WEIGHTS_FILE, read_manifest
from transglot.neural.graphs import decoder_graph, encoder_graph, layer_names
from transglot.neural.inputs import Sources
from transglot.neural.vocabulary import PAD, Ids

_MOST_THREADS = 4  # the matrices of one decoding step are too small for more
_ERRORS_ONLY = 3
_STEPS_BETWEEN_SWEEPS = 6


class _Graph:
    def __init__(self, graph: bytes) -> None:
        onnxruntime.disable_telemetry_events()  # For builds that read no environment variable.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = min(len(cores()), _MOST_THREADS)
        options.enable_mem_pattern = False  # No two runs have the same shapes.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = _ERRORS_ONLY
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]

    def __call__(self, inputs: dict[str, Any]) -> list[Floats]:
        """The graph takes those that its model has a use for."""
        outputs: list[Floats] = self._session.run(None, {name: inputs[name] for name in self._inputs})
        return outputs


def _mask(is_seen: Any) -> Floats:
    return np.where(is_seen, np.float32(0), np.float32(MASKED))


class OnnxNetwork:
    def __init__(self, folder: Path) -> None:
        self.config = config = read_manifest(folder).model
        weights = safetensors.numpy.load_file(folder / WEIGHTS_FILE)
        self._encoder, self.decoder = (
            _Graph(make(config, weights)) for make in (encoder_graph, decoder_graph)
        )
        self._embeddings = {
            name.removesuffix(".weight"): table * np.float32(config.width**0.5)
            for name, table in weights.items()
            if name.count(".") == 1
        }

    def embedded(self, **ids: Ids) -> Floats:
        """The sum over those of these embeddings that the model has. The first has the whole shape."""
        first, *others = (self._embeddings[name][at] for name, at in ids.items() if name in self._embeddings)
        total: Floats = sum(others, first)
        return total

    def start(self, sources: Sources, targets: Ids, beam: int) -> "OnnxDecoding":
        config, ids = self.config, sources.ids
        present, positions = ids != PAD, np.tile(np.arange(ids.shape[1]), (len(ids), 1))
        is_repeated = np.tril(ids[:, :, None] == ids[:, None], -1).any(-1).astype(np.int64)
        leaves = self.embedded(tokens=ids, positions=positions)
        states = self.embedded(
            tokens=ids, positions=positions, block_depth=sources.blocks, first_use=is_repeated
        )
        if config.encoder_language:
            states += self.embedded(languages=sources.languages[:, None])
        padding = _mask(present)[:, None, None]
        given = {"states": states, "leaves": leaves, "positions": positions}
        given["seen"] = padding.repeat(ids.shape[1], axis=2)
        if config.graph and sources.distances is not None:
            given["adjacent"] = _mask((sources.distances < config.graph.threshold) & present[:, None])[
                :, None
            ]
        return OnnxDecoding(self, self._encoder(given), padding, targets, beam)


class OnnxDecoding:
    """A sentence's hypotheses share one store of keys and values, and each sees those of its own tokens.

    So a step of the beam copies nothing, and tokens that were drafted in vain are simply cut off.
    """

    def __init__(
        self, network: OnnxNetwork, memories: list[Floats], padding: Floats, targets: Ids, beam: int
    ) -> None:
        config, batch = network.config, len(targets)
        self._network, self._padding, self._targets = network, padding, targets[:, None]
        self._memories = dict(zip(layer_names("memory", config), memories, strict=True))
        nothing = np.zeros((batch, config.heads, 0, config.head_size), np.float32)
        self._past = dict.fromkeys(layer_names("past", config), nothing)
        self._slopes = np.array(config.slopes, np.float32)[:, None, None]
        self._seen = np.zeros((batch, beam, 0), np.float32)  # [batch, beam, past]
        self._own, self._position = _mask(np.eye(beam)), 0

    def step(self, tokens: Ids, nesting: Ids, alignment: Floats) -> Floats:
        if tokens.shape[1] > 1 and self._position % _STEPS_BETWEEN_SWEEPS == _STEPS_BETWEEN_SWEEPS - 1:
            self._seen[tokens == PAD] = MASKED  # These have ended.
            self._sweep()
        own = np.broadcast_to(self._own, (len(tokens), *self._own.shape))
        self._seen = np.concatenate([self._seen, own], axis=2)
        self._position += 1
        return self._decode(tokens, np.full_like(tokens, self._position - 1), nesting, alignment, self._seen)

    def select(self, sentences: Ids | None, rows: Ids) -> None:
        batch, beam, past = self._seen.shape
        self._seen = self._seen.reshape(batch * beam, past)[rows].reshape(-1, beam, past)
        if sentences is not None:
            self._padding, self._targets = self._padding[sentences], self._targets[sentences]
            self._memories = {name: array[sentences] for name, array in self._memories.items()}
            self._past = {name: array[sentences] for name, array in self._past.items()}

    def read(self, start: int, tokens: Ids, nesting: Ids, alignment: Floats) -> Floats:
        """For one sentence without a beam: what follows each of `tokens` [1, new], which go on from the first
        `start` that it was given before."""
        positions = np.arange(start, end := start + tokens.shape[1])[None]
        self._past = {name: array[:, :, :start] for name, array in self._past.items()}
        return self._decode(
            tokens, positions, nesting, alignment, _mask(np.arange(end) <= positions[..., None])
        )

    def _decode(self, tokens: Ids, positions: Ids, nesting: Ids, alignment: Floats, seen: Floats) -> Floats:
        states = self._network.embedded(
            tokens=tokens, positions=positions, languages=self._targets,
            block_depth=nesting[..., 0], bracket_depth=nesting[..., 1],
        )  # fmt: skip
        aligned = self._slopes * alignment[:, None] + self._padding
        given = {"states": states, "positions": positions, "seen": seen[:, None], "aligned": aligned}
        log_probabilities, *known = self._network.decoder(given | self._memories | self._past)
        self._past = dict(zip(self._past, known, strict=True))
        return log_probabilities

    def _sweep(self) -> None:
        """Drop what no hypothesis sees any more."""
        is_dead = self._seen.all(axis=1)
        kept = np.argsort(is_dead, axis=1, kind="stable")[:, : (~is_dead).sum(axis=1).max()]
        self._seen = np.take_along_axis(self._seen, kept[:, None], axis=2)
        sentences, heads = np.ogrid[: len(kept), : len(self._slopes)]
        where = (sentences[..., None], heads[..., None], kept[:, None])
        self._past = {name: array[where] for name, array in self._past.items()}
