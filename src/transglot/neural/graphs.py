"""The network of `training/network` as two graphs for ONNX Runtime, made from a model's settings and weights.

A step of decoding is so small that the number of nodes decides its time, and these have far fewer than
tracing gives. Both graphs start from embedded tokens. Masks are added to the attention's scores.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from transglot.neural import onnx_format
from transglot.neural.alignment import Floats
from transglot.neural.config import ROTARY_BASE, GraphConfig, ModelConfig
from transglot.neural.onnx_format import FLOAT, FUSED, INT64, Attribute

Weights = Mapping[str, Floats]


def layer_names(prefix: str, config: ModelConfig) -> list[str]:
    return [f"{prefix}_{part}_{n}" for n in range(config.decoder_layers) for part in ("keys", "values")]


def encoder_graph(config: ModelConfig, weights: Weights) -> bytes:
    """Gives the keys and values of each cross-attention, [batch, heads, source, head_size].

    `states` and `leaves` are [batch, source, width], `positions` [batch, source], and the masks `seen` and
    `adjacent` [batch, 1, source, source].
    """
    graph = _Builder(config, weights)
    features = graph.syntax_features(config.graph) if config.graph else ""
    x = graph.input("states")
    for n in range(config.encoder_layers):
        layer = f"encoder.{n}"
        queries, keys, values = graph.projections(x, f"{layer}.attention")
        if config.graph and n in config.graph.biased_layers:
            queries = graph.with_syntax(queries, features, f"graph.query_biases.{n}")
            keys = graph.with_syntax(keys, features, f"graph.key_biases.{n}")
        [mixed] = graph.attention(queries, keys, values, graph.input("seen"), config.heads)
        x = graph.feedforward(graph.residual(x, mixed, f"{layer}.attention"), f"{layer}.feedforward")
    x = graph.norm(x, "encoder_norm")
    return graph.finished([
        graph.by_head(graph.linear(x, f"decoder.{n}.cross_attention.{part}"))
        for n in range(config.decoder_layers)
        for part in ("key", "value")
    ])  # fmt: skip


def decoder_graph(config: ModelConfig, weights: Weights) -> bytes:
    """Gives log-probabilities [batch, new, vocabulary], and each `past` with the new tokens added.

    `states` is [batch, new, width], `positions` [batch, new], and `past` [batch, heads, past, head_size].
    The masks are `seen` [batch, 1, new, past + new] and `aligned` [batch, heads, new, source].
    """
    graph, known = _Builder(config, weights), []
    x = graph.input("states")
    memory, past = (list(map(graph.input, layer_names(prefix, config))) for prefix in ("memory", "past"))
    for n in range(config.decoder_layers):
        own, cross, pair = f"decoder.{n}.attention", f"decoder.{n}.cross_attention", slice(2 * n, 2 * n + 2)
        queries, keys, values = graph.projections(x, own)
        mixed, *stored = graph.attention(queries, keys, values, graph.input("seen"), config.heads, past[pair])
        known += stored
        x = graph.residual(x, mixed, own)
        queries, (keys, values) = graph.linear(graph.norm(x, f"{cross}.norm"), f"{cross}.query"), memory[pair]
        [mixed] = graph.attention(queries, keys, values, graph.input("aligned"), config.heads)
        x = graph.feedforward(graph.residual(x, mixed, cross), f"decoder.{n}.feedforward")
    logits = graph.linear(graph.norm(x, "decoder_norm"), "tokens")
    return graph.finished([graph.node("LogSoftmax", logits), *known])


class _Builder:
    """Values are known by their names, and layers by those of their weights."""

    def __init__(self, config: ModelConfig, weights: Weights) -> None:
        self._config, self._weights = config, weights
        self._nodes: list[bytes] = []
        self._constants: dict[str, bytes] = {}
        self._inputs: dict[str, int] = {}

    def input(self, name: str, kind: int = FLOAT) -> str:
        self._inputs[name] = kind
        return name

    def node(self, op: str, *inputs: str, **attributes: Attribute) -> str:
        return self._outputs(op, inputs, 1, **attributes)[0]

    def _outputs(self, op: str, inputs: Sequence[str], count: int, **attributes: Attribute) -> list[str]:
        names = [f"{op}_{len(self._nodes)}_{at}" for at in range(count)]
        self._nodes.append(onnx_format.node(op, inputs, names, attributes))
        return names

    def _constant(self, name: str, value: np.ndarray) -> str:
        self._constants[name] = onnx_format.tensor(name, value)
        return name

    def linear(self, x: str, layer: str) -> str:
        return self.node("MatMul", x, self._constant(layer, self._weights[f"{layer}.weight"].T))

    def norm(self, x: str, layer: str) -> str:
        names = (f"{layer}.weight", f"{layer}.bias")
        return self.node("LayerNormalization", x, *(self._constant(e, self._weights[e]) for e in names))

    def residual(self, x: str, mixed: str, layer: str) -> str:
        return self.node("Add", x, self.linear(mixed, f"{layer}.output"))

    def feedforward(self, x: str, layer: str) -> str:
        wide = self.linear(self.norm(x, f"{layer}.norm"), f"{layer}.expand")
        return self.residual(x, self.node("Relu", wide), layer)

    def projections(self, x: str, layer: str) -> tuple[str, str, str]:
        normed = self.norm(x, f"{layer}.norm")
        queries, keys, values = (self.linear(normed, f"{layer}.{part}") for part in ("query", "key", "value"))
        return self._rotated(queries), self._rotated(keys), values

    def _rotated(self, x: str) -> str:
        if self._config.positions != "rotary":
            return x
        size = self._config.head_size
        angles = np.arange(self._config.max_length)[:, None] * ROTARY_BASE ** -(np.arange(0, size, 2) / size)
        tables = (self._constant(f.__name__, f(angles)) for f in (np.cos, np.sin))
        positions = self.input("positions", INT64)
        return self.node(f"{FUSED}.RotaryEmbedding", x, positions, *tables)

    def attention(
        self, queries: str, keys: str, values: str, mask: str, heads: int, past: Sequence[str] = ()
    ) -> list[str]:
        inputs = [queries, keys, values, "", "", mask, *past]
        return self._outputs(f"{FUSED}.MultiHeadAttention", inputs, 1 + len(past), num_heads=heads)

    def by_head(self, x: str) -> str:
        shape = self._constant("by_head", np.array([0, 0, self._config.heads, -1]))
        return self.node("Transpose", self.node("Reshape", x, shape), perm=[0, 2, 1, 3])

    def syntax_features(self, graph: GraphConfig) -> str:
        x = self.input("leaves")
        for n in range(graph.layers):
            normed = self.norm(x, f"graph.layers.{n}.norm")
            shared, values = (self.linear(normed, f"graph.layers.{n}.{e}") for e in ("query_key", "value"))
            [mixed] = self.attention(shared, shared, values, self.input("adjacent"), graph.heads)
            x = self.node("Add", x, mixed) if n else mixed
        return x

    def with_syntax(self, x: str, features: str, layer: str) -> str:
        biased = self._weights[f"{layer}.weight"].T
        unbiased = self._config.heads * self._config.head_size - biased.shape[1]
        weight = self._constant(layer, np.pad(biased, ((0, 0), (0, unbiased))))
        return self.node("Add", x, self.node("MatMul", features, weight))

    def finished(self, outputs: Sequence[str]) -> bytes:
        return onnx_format.model(
            self._nodes, self._constants.values(), self._inputs, dict.fromkeys(outputs, FLOAT)
        )
