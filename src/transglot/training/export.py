"""Model folders. The ONNX graphs hold no weights: they point into the safetensors file, stored once."""

import hashlib
import io
import json
import warnings
from pathlib import Path

import msgspec
import onnx
import safetensors.torch
import torch
from torch import Tensor, nn

from transglot.neural import config as files
from transglot.neural.config import FORMAT_VERSION, Manifest, as_json, read_manifest
from transglot.neural.runtime import layer_names
from transglot.neural.vocabulary import Vocabulary
from transglot.training.network.layers import KeysValues
from transglot.training.network.transformer import Transformer

_OPSET = 18


class _Encoder(nn.Module):
    def __init__(self, model: Transformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Tensor, languages: Tensor, blocks: Tensor, distances: Tensor) -> list[Tensor]:
        states = self.model.encode(ids, languages, blocks, distances).states
        return [part for memory in self.model.memorise(states) for part in memory]


class _JoiningCache:
    def __init__(self, past: KeysValues) -> None:
        self.known = past

    def extend(self, new: KeysValues) -> KeysValues:
        self.known = KeysValues(*(torch.cat(pair, dim=2) for pair in zip(self.known, new, strict=True)))
        return self.known


class _DecoderStep(nn.Module):
    def __init__(self, model: Transformer) -> None:
        super().__init__()
        self.model = model

    def forward(
        self,
        ids: Tensor,
        position: Tensor,
        nesting: Tensor,
        languages: Tensor,
        present: Tensor,
        alignment: Tensor,
        *stored: Tensor,
    ) -> list[Tensor]:
        pairs = [KeysValues(*pair) for pair in zip(stored[::2], stored[1::2], strict=True)]
        layers = len(pairs) // 2
        caches = [_JoiningCache(past) for past in pairs[layers:]]
        states = self.model.decode(
            ids, position, nesting, languages, pairs[:layers], present, alignment, caches
        )
        return [
            self.model.logits(states).log_softmax(-1),
            *(part for cache in caches for part in cache.known),
        ]


def _trace(model: Transformer) -> dict[str, bytes]:
    config = model.config
    sizes = {"batch": 2, "beam": 3, "rows": 6, "source": 5, "past": 4}
    whole, real = torch.long, torch.float32
    memory, past, known = (layer_names(prefix, config) for prefix in ("memory", "past", "known"))
    Inputs = dict[str, tuple[torch.dtype, tuple[str | int, ...]]]
    encoder: Inputs = {
        "ids": (whole, ("batch", "source")),
        "languages": (whole, ("batch",)),
        "blocks": (whole, ("batch", "source")),
        "distances": (whole, ("batch", "source", "source")),
    }
    decoder: Inputs = {
        "ids": (whole, ("rows", 1)),
        "position": (whole, (1,)),
        "nesting": (whole, ("rows", 1, 2)),
        "languages": (whole, ("rows",)),
        "present": (torch.bool, ("batch", "source")),
        "alignment": (real, ("batch", "beam", "source")),
        **dict.fromkeys(memory, (real, ("batch", config.heads, "source", config.head_size))),
        **dict.fromkeys(past, (real, ("rows", config.heads, "past", config.head_size))),
    }
    graphs = {}
    for file, module, inputs, outputs in (
        (files.ENCODER_FILE, _Encoder(model), encoder, memory),
        (files.DECODER_FILE, _DecoderStep(model), decoder, ["log_probabilities", *known]),
    ):
        samples = tuple(
            torch.ones([sizes[axis] if isinstance(axis, str) else axis for axis in shape], dtype=dtype)
            for dtype, shape in inputs.values()
        )
        axes = {
            name: {n: a for n, a in enumerate(shape) if isinstance(a, str)}
            for name, (_, shape) in inputs.items()
        }
        buffer = io.BytesIO()
        # Tracing is many times quicker than the newer exporter, and leaves the weights' names alone.
        with warnings.catch_warnings(action="ignore"), torch.no_grad():
            torch.onnx.export(
                module.eval(), samples, buffer,  # type: ignore[arg-type]
                input_names=list(inputs), output_names=outputs, dynamic_axes=axes,
                opset_version=_OPSET, do_constant_folding=False, dynamo=False,
            )  # fmt: skip
        graphs[file] = buffer.getvalue()
    return graphs


def _pointing_into(weights: bytes, traced: bytes) -> bytes:
    header_end = 8 + int.from_bytes(weights[:8], "little")
    header = json.loads(weights[8:header_end])
    graph = onnx.load_from_string(traced)
    for node in graph.graph.node:
        node.name = node.doc_string = ""
    for tensor in graph.graph.initializer:
        if entry := header.get(tensor.name.removeprefix("model.")):
            start, end = entry["data_offsets"]
            onnx.external_data_helper.set_external_data(
                tensor, files.WEIGHTS_FILE, header_end + start, end - start
            )
            tensor.ClearField("raw_data")
    serialised: bytes = graph.SerializeToString()
    return serialised


class ModelWriter:
    """Writes one model again and again as it trains, tracing its graphs only once."""

    def __init__(self, model: Transformer, vocabulary: Vocabulary) -> None:
        self._model, self.vocabulary = model, vocabulary
        # The exporter merges equal weights, so it must trace a copy in which no two are.
        with torch.random.fork_rng(devices=[]):
            twin = Transformer(model.config, vocabulary.size, len(vocabulary.languages))
            for weight in twin.parameters():
                nn.init.normal_(weight, std=0.02)
        blank = safetensors.torch.save(twin.state_dict())
        self._graphs = {file: _pointing_into(blank, traced) for file, traced in _trace(twin).items()}

    def write(self, folder: Path) -> None:
        contents = {
            files.WEIGHTS_FILE: safetensors.torch.save(self._model.state_dict()),
            files.VOCABULARY_FILE: msgspec.json.encode(self.vocabulary.file),
            **self._graphs,
        }
        digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
        contents[files.CONFIG_FILE] = as_json(Manifest(FORMAT_VERSION, self._model.config, digests))
        for name, data in contents.items():
            (folder / name).write_bytes(data)


def load_model(folder: Path) -> tuple[Transformer, Vocabulary]:
    config, vocabulary = read_manifest(folder).model, Vocabulary.load(folder)
    model = Transformer(config, vocabulary.size, len(vocabulary.languages))
    model.load_state_dict(safetensors.torch.load_file(folder / files.WEIGHTS_FILE))
    return model.eval(), vocabulary
