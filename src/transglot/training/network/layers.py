"""Pre-norm Transformer layers."""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from transglot.neural.config import ROTARY_BASE, ModelConfig


class Rotation(NamedTuple):
    """Rotary positions, both [length, 1, head_size]."""

    cos: Tensor
    signed_sin: Tensor

    @classmethod
    def at(cls, positions: Tensor, head_size: int) -> "Rotation":
        frequencies = ROTARY_BASE ** -(torch.arange(0, head_size, 2, device=positions.device) / head_size)
        angles = positions[:, None, None] * frequencies
        return cls(torch.cat([angles.cos()] * 2, -1), torch.cat([-angles.sin(), angles.sin()], -1))

    def apply(self, x: Tensor) -> Tensor:
        """`x` is [batch, length, heads, head_size]."""
        swapped = x.roll(self.cos.shape[-1] // 2, -1)
        return torch.addcmul(x * self.cos.to(x.dtype), swapped, self.signed_sin.to(x.dtype))


class KeysValues(NamedTuple):
    """Both [batch, heads, length, head_size]."""

    keys: Tensor
    values: Tensor


class Cache(Protocol):
    def extend(self, new: KeysValues) -> KeysValues:
        """Store the newest position, and return all so far."""


def linear(inputs: int, outputs: int, zero: bool = False) -> nn.Linear:
    """`zero` makes a residual branch start as no change at all."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=0.0 if zero else (2 * inputs) ** -0.5)
    return layer


def attend(queries: Tensor, memory: KeysValues, bias: Tensor | None, causal: bool = False) -> Tensor:
    """`queries` [batch, length, heads, head_size] give [batch, length, heads * head_size]."""
    mixed = functional.scaled_dot_product_attention(queries.transpose(1, 2), *memory, bias, is_causal=causal)
    return mixed.transpose(1, 2).flatten(2)


def split_heads(x: Tensor, head_size: int) -> Tensor:
    return x.reshape(x.shape[0], x.shape[1], -1, head_size)


class _Attention(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        inner, self.head_size = config.heads * config.head_size, config.head_size
        self.norm = nn.LayerNorm(config.width)
        self.query, self.key, self.value = (linear(config.width, inner) for _ in range(3))
        self.output = linear(inner, config.width, zero=True)
        self.dropout = nn.Dropout(config.dropout)


class SelfAttention(_Attention):
    def forward(
        self,
        x: Tensor,
        rotation: Rotation | None,
        padding: Tensor | None = None,
        cache: Cache | None = None,
        syntax: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """`x` is [batch, length, width]. Without `padding` it is the decoder's, and looks backwards."""
        normed = self.norm(x)
        queries, keys, values = (
            split_heads(p(normed), self.head_size) for p in (self.query, self.key, self.value)
        )
        if rotation is not None:
            queries, keys = rotation.apply(queries), rotation.apply(keys)
        if syntax is not None:
            queries, keys = queries + syntax[0], keys + syntax[1]
        memory = KeysValues(keys.transpose(1, 2), values.transpose(1, 2))
        if cache is not None:
            memory = cache.extend(memory)
        result: Tensor = self.output(
            attend(queries, memory, padding, causal=padding is None and cache is None)
        )
        return x + self.dropout.forward(result)


class CrossAttention(_Attention):
    def memorise(self, encoded: Tensor) -> KeysValues:
        return KeysValues(
            *(split_heads(p(encoded), self.head_size).transpose(1, 2) for p in (self.key, self.value))
        )

    def forward(self, x: Tensor, memory: KeysValues, bias: Tensor) -> Tensor:
        """`x` is [batch * beam, length, width]. Beams count as positions, so that they share `memory`."""
        by_sentence = self.norm(x).reshape(bias.shape[0], -1, x.shape[-1])
        result: Tensor = self.output(
            attend(split_heads(self.query(by_sentence), self.head_size), memory, bias)
        )
        return x + self.dropout.forward(result.reshape_as(x))


class FeedForward(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.expand = linear(config.width, config.feedforward)
        self.output = linear(config.feedforward, config.width, zero=True)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.dropout.forward(self.output(self.expand(self.norm(x)).relu()))


class EncoderLayer(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention, self.feedforward = SelfAttention(config), FeedForward(config)


class DecoderLayer(EncoderLayer):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config)
        self.cross_attention = CrossAttention(config)
