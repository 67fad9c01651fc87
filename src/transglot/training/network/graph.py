"""SDA-Trans's syntax parts: graph attention over the tree's leaves, its bias, and its two losses."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from transglot.neural.config import MASKED, GraphConfig, ModelConfig
from transglot.training.network.layers import KeysValues, attend, linear, split_heads


class GraphLayer(nn.Module):
    def __init__(self, inputs: int, graph: GraphConfig) -> None:
        super().__init__()
        self.head_size = graph.head_size
        self.norm = nn.LayerNorm(inputs)
        self.query_key, self.value = (linear(inputs, graph.heads * graph.head_size) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """Equation 3, with Q = K."""
        normed = self.norm(x)
        shared, values = (split_heads(p(normed), self.head_size) for p in (self.query_key, self.value))
        return attend(shared, KeysValues(shared.transpose(1, 2), values.transpose(1, 2)), mask)


class GraphAttention(nn.Module):
    def __init__(self, config: ModelConfig, graph: GraphConfig) -> None:
        super().__init__()
        self.config, self.graph = config, graph
        size, biased = graph.heads * graph.head_size, graph.biased_heads * config.head_size
        self.layers = nn.ModuleList(
            GraphLayer(size if n else config.width, graph) for n in range(graph.layers)
        )
        # Zero at first, so that a model trained without its graph does not jump when given one.
        self.query_biases, self.key_biases = (
            nn.ModuleDict({str(layer): linear(size, biased, zero=True) for layer in graph.biased_layers})
            for _ in range(2)
        )
        self.distance_probe, self.depth_probe = linear(size, size), linear(size, size)

    def forward(self, embedded: Tensor, distances: Tensor, present: Tensor) -> Tensor:
        """[batch, length, heads * head_size] from the shared embeddings [batch, length, width]."""
        adjacent = (distances < self.graph.threshold) & present[:, None]  # equation 4
        mask = torch.where(adjacent, 0.0, MASKED)[:, None]
        features: Tensor = self.layers[0](embedded, mask)
        for layer in self.layers[1:]:
            features = features + layer(features, mask)
        return features

    def bias(self, features: Tensor, layer: int) -> tuple[Tensor, Tensor] | None:
        """Equation 5: what a layer adds to its queries and keys, [batch, length, heads, head_size]."""
        if layer not in self.graph.biased_layers:
            return None
        size = self.config.head_size
        unbiased = (0, (self.config.heads - self.graph.biased_heads) * size)
        queries, keys = (
            split_heads(functional.pad(biases[str(layer)](features), unbiased), size)
            for biases in (self.query_biases, self.key_biases)
        )
        return queries, keys

    def distance_loss(self, features: Tensor, distances: Tensor, present: Tensor) -> Tensor:
        """Equation 7, first line, summed over the batch."""
        with torch.autocast(
            features.device.type, enabled=False
        ):  # squares of distances are too big for 16 bits
            points = self.distance_probe(features.float())
            norms = points.square().sum(-1)
            predicted = torch.baddbmm(norms[:, :, None] + norms[:, None], points, points.mT, alpha=-2)
        errors = (distances.float().square() - predicted).abs() * (present[:, :, None] & present[:, None])
        loss: Tensor = (errors.sum((1, 2)) / present.sum(1).square()).sum()
        return loss

    def depth_loss(self, features: Tensor, depths: Tensor, present: Tensor) -> Tensor:
        """Equation 7, second line, which also divides by the square of the length."""
        errors = (
            depths.float().square() - self.depth_probe(features).float().square().sum(-1)
        ).abs() * present
        loss: Tensor = (errors.sum(1) / present.sum(1).square()).sum()
        return loss
