"""One encoder and one decoder for all languages."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from transglot.neural.brackets import DEEPEST
from transglot.neural.config import MASKED, ModelConfig
from transglot.neural.vocabulary import PAD
from transglot.training.network.domain import Discriminator
from transglot.training.network.graph import GraphAttention
from transglot.training.network.layers import Cache, DecoderLayer, EncoderLayer, KeysValues, Rotation


class Encoding(NamedTuple):
    states: Tensor  # [batch, source, width]
    present: Tensor  # [batch, source], false at padding
    graph_features: Tensor | None  # [batch, source, graph heads * graph head size]


def _embedding(count: int, width: int, scale: float) -> nn.Embedding:
    table = nn.Embedding(count, width)
    nn.init.normal_(table.weight, std=scale * width**-0.5)
    return table


def _padding_bias(present: Tensor) -> Tensor:
    return torch.where(present, 0.0, MASKED)[:, None, None]


class Transformer(nn.Module):
    slopes: Tensor

    def __init__(self, config: ModelConfig, vocabulary_size: int, languages: int) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.tokens = _embedding(vocabulary_size, width, 1.0)  # also the output layer
        self.languages = _embedding(languages, width, 0.5)
        self.positions = _embedding(config.max_length, width, 0.5) if config.positions == "learned" else None
        self.first_use = _embedding(2, width, 0.3) if config.first_use else None
        self.block_depth, self.bracket_depth = (
            _embedding(DEEPEST + 1, width, 0.4) if config.nesting else None for _ in range(2)
        )
        self.dropout = nn.Dropout(config.dropout)
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.decoder_layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.discriminator = Discriminator(width, languages)
        self.graph = GraphAttention(config, config.graph) if config.graph else None
        self.register_buffer("slopes", torch.tensor(config.slopes)[:, None, None], persistent=False)

    @property
    def decoder_layers(self) -> Sequence[DecoderLayer]:
        return cast("Sequence[DecoderLayer]", self.decoder)

    def _embed(self, ids: Tensor, positions: Tensor) -> tuple[Tensor, Rotation | None]:
        if self.positions is None:
            return self.tokens(ids), Rotation.at(positions, self.config.head_size)
        return self.tokens(ids) + self.positions(positions), None

    def encode(self, ids: Tensor, languages: Tensor, blocks: Tensor, distances: Tensor | None) -> Encoding:
        """The fields of `Sources`, as tensors. Without `distances` the graph is left out."""
        present, positions = ids != PAD, torch.arange(ids.shape[1], device=ids.device)
        x, rotation = self._embed(ids, positions)
        graph = self.graph if distances is not None else None
        features = graph(x * self.config.width**0.5, distances, present) if graph else None
        if self.config.encoder_language:
            x = x + self.languages(languages)[:, None]
        if self.block_depth is not None:
            x = x + self.block_depth(blocks)
        if self.first_use is not None:
            seen = ((ids[:, :, None] == ids[:, None]) & (positions[:, None] > positions)).any(-1)
            x = x + self.first_use(seen.long())
        x, padding = self.dropout(x * self.config.width**0.5), _padding_bias(present)
        for n, layer in enumerate(cast("Sequence[EncoderLayer]", self.encoder)):
            syntax = graph.bias(features, n) if graph and features is not None else None
            x = layer.feedforward(layer.attention(x, rotation, padding, syntax=syntax))
        return Encoding(self.encoder_norm(x), present, features)

    def memorise(self, states: Tensor) -> list[KeysValues]:
        return [layer.cross_attention.memorise(states) for layer in self.decoder_layers]

    def decode(
        self,
        ids: Tensor,
        positions: Tensor,
        nesting: Tensor,
        languages: Tensor,
        memories: Sequence[KeysValues],
        present: Tensor,
        alignment: Tensor | None,
        caches: Sequence[Cache] | None = None,
    ) -> Tensor:
        """States [batch * beam, length, width] for `ids` [batch * beam, length] at `positions` [length].

        `nesting` is [batch * beam, length, 2] and `alignment` [batch, beam * length, source]. With `caches`,
        length is 1.
        """
        x, rotation = self._embed(ids, positions)
        if self.block_depth is not None and self.bracket_depth is not None:
            x = x + self.block_depth(nesting[..., 0]) + self.bracket_depth(nesting[..., 1])
        x = self.dropout((x + self.languages(languages)[:, None]) * self.config.width**0.5)
        bias = _padding_bias(present)
        if alignment is not None and self.config.alignment_slopes:
            bias = torch.addcmul(bias, self.slopes, alignment[:, None])
        for n, layer in enumerate(self.decoder_layers):
            x = layer.attention(x, rotation, cache=caches[n] if caches else None)
            x = layer.feedforward(layer.cross_attention(x, memories[n], bias))
        return self.decoder_norm.forward(x)

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(states, self.tokens.weight)

    def copy_encoder_to_decoder(self) -> None:
        """TransCoder's start for the decoder. Cross-attention, which the encoder lacks, stays as it is."""
        for source, target in zip(self.encoder, self.decoder, strict=False):
            target.load_state_dict(source.state_dict(), strict=False)
        self.decoder_norm.load_state_dict(self.encoder_norm.state_dict())
