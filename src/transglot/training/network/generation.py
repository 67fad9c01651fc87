"""The PyTorch model behind the interface that search drives."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from transglot.neural.alignment import Floats
from transglot.neural.inputs import Sources
from transglot.neural.vocabulary import Ids
from transglot.training.network.layers import KeysValues
from transglot.training.network.transformer import Encoding, Transformer

_CACHE_GROWTH = 32


def to_model(model: Transformer, array: NDArray[Any]) -> Tensor:
    return torch.from_numpy(array).to(model.slopes.device)


def encode(model: Transformer, sources: Sources) -> Encoding:
    distances = None if sources.distances is None else to_model(model, sources.distances)
    ids, languages, blocks = (to_model(model, a) for a in (sources.ids, sources.languages, sources.blocks))
    return model.encode(ids, languages, blocks, distances)


class _GrowingCache:
    """Written in place, since joining old and new would copy the whole cache at every step."""

    def __init__(self) -> None:
        self._store: Tensor | None = None  # [2, rows, heads, capacity, head_size]
        self._length = 0

    def extend(self, new: KeysValues) -> KeysValues:
        if self._store is None or self._length == self._store.shape[3]:
            rows, heads, _, size = new.keys.shape
            larger = new.keys.new_empty(2, rows, heads, self._length + _CACHE_GROWTH, size)
            if self._store is not None:
                larger[:, :, :, : self._length] = self._store
            self._store = larger
        self._length += 1
        known = KeysValues(*self._store[:, :, :, : self._length])
        known.keys[:, :, -1:], known.values[:, :, -1:] = new
        return known

    def select(self, rows: Tensor) -> None:
        if self._store is not None:
            self._store = self._store.index_select(1, rows)


class _TorchDecoding:
    @torch.inference_mode()
    def __init__(self, model: Transformer, sources: Sources, targets: Ids, beam: int) -> None:
        self._model, self._position = model, 0
        states, self._present, _ = encode(model, sources)
        self._memories = [
            KeysValues(*(part.contiguous() for part in pair)) for pair in model.memorise(states)
        ]
        self._languages = to_model(model, np.repeat(targets, beam))
        self._caches = [_GrowingCache() for _ in self._memories]

    @torch.inference_mode()
    def step(self, tokens: Ids, nesting: Ids, alignment: Floats) -> Floats:
        model = self._model
        ids, positions = to_model(model, tokens.reshape(-1, 1)), to_model(model, np.array([self._position]))
        states = model.decode(
            ids,
            positions,
            to_model(model, nesting.reshape(-1, 1, 2)),
            self._languages,
            self._memories,
            self._present,
            to_model(model, alignment),
            self._caches,
        )
        self._position += 1
        return model.logits(states).float().log_softmax(-1).reshape(*tokens.shape, -1).cpu().numpy()

    @torch.inference_mode()
    def select(self, sentences: Ids | None, rows: Ids) -> None:
        kept_rows = to_model(self._model, rows)
        self._languages = self._languages[kept_rows]
        for cache in self._caches:
            cache.select(kept_rows)
        if sentences is not None:
            kept = to_model(self._model, sentences)
            self._present = self._present[kept]
            self._memories = [
                KeysValues(*(part.index_select(0, kept) for part in pair)) for pair in self._memories
            ]


class TorchNetwork:
    """The model must be in evaluation mode while it generates."""

    def __init__(self, model: Transformer) -> None:
        self._model, self.config = model, model.config

    def start(self, sources: Sources, targets: Ids, beam: int) -> _TorchDecoding:
        return _TorchDecoding(self._model, sources, targets, beam)
