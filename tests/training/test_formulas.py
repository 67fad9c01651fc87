"""The papers' formulas, against small cases worked out without the code under test."""

import math

import numpy as np
import pytest
import torch

from transglot.neural.config import GraphConfig, ModelConfig
from transglot.training.network.domain import Discriminator, reverse_gradient
from transglot.training.network.graph import GraphAttention
from transglot.training.network.layers import SelfAttention
from transglot.training.optimiser import orthogonalise
from transglot.training.recipe import LossWeight, Stage

GRAPH = GraphConfig(layers=1, heads=1, head_size=2, threshold=3)
CONFIG = ModelConfig(width=4, heads=2, head_size=2, dropout=0, graph=GRAPH)


@pytest.fixture
def graph():
    torch.manual_seed(0)
    network = GraphAttention(CONFIG, GRAPH).requires_grad_(False)
    network.distance_probe.weight.copy_(torch.eye(2))
    network.depth_probe.weight.copy_(2 * torch.eye(2))
    return network


def normed(x):
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)


def attention(queries, keys, values, mask=0.0):
    weights = np.exp((queries @ keys.T + mask) / math.sqrt(queries.shape[1]))
    return weights / weights.sum(1, keepdims=True) @ values


def test_graph_attention_shares_queries_and_keys_and_stops_at_the_threshold(graph):
    x, distances = torch.randn(1, 3, 4), torch.tensor([[[0, 2, 3], [2, 0, 2], [3, 2, 0]]])
    layer, inputs = graph.layers[0], normed(x[0].numpy())
    shared, values = inputs @ layer.query_key.weight.numpy().T, inputs @ layer.value.weight.numpy().T
    mask = np.array([[0, 0, -np.inf], [0, 0, 0], [-np.inf, 0, 0]])
    found = graph(x, distances, torch.ones(1, 3, dtype=torch.bool))
    np.testing.assert_allclose(found[0], attention(shared, shared, values, mask), atol=1e-5)


def test_the_bias_enters_queries_and_keys_of_the_chosen_heads_only(graph):
    layer = SelfAttention(CONFIG).requires_grad_(False)
    layer.output.weight.copy_(torch.eye(4))
    to_query, to_key = (b["0"].weight.normal_().numpy() for b in (graph.query_biases, graph.key_biases))
    x, features = torch.randn(1, 3, 4), torch.randn(1, 3, 2)
    q, k, v = (normed(x[0].numpy()) @ p.weight.numpy().T for p in (layer.query, layer.key, layer.value))
    g = features[0].numpy()
    biased = attention(q[:, :2] + g @ to_query.T, k[:, :2] + g @ to_key.T, v[:, :2])
    plain = attention(q[:, 2:], k[:, 2:], v[:, 2:])
    found = layer(x, None, torch.zeros(1, 1, 1, 3), syntax=graph.bias(features, 0)) - x
    np.testing.assert_allclose(found[0], np.hstack([biased, plain]), atol=1e-5)
    assert graph.bias(features, 1) is None


def test_distance_and_depth_losses(graph):
    features = torch.tensor([[[0.0, 0.0], [1.0, 2.0], [9.0, 9.0]]])  # the last is padding
    present = torch.tensor([[True, True, False]])
    distances, depths = torch.tensor([[[0, 3, 0], [3, 0, 0], [0, 0, 0]]]), torch.tensor([[1, 4, 0]])
    # Squared distance 5 against 9, for two ordered pairs. Squared norms 0 and 20 against 1 and 16.
    assert graph.distance_loss(features, distances, present) == pytest.approx((4 + 4) / 2**2)
    assert graph.depth_loss(features, depths, present) == pytest.approx((1 + 4) / 2**2)


def test_the_reversed_gradient_has_the_opposite_sign():
    x = torch.tensor([1.5, -2.0], requires_grad=True)
    assert reverse_gradient(x).tolist() == x.tolist()
    reverse_gradient(x).square().sum().backward()
    assert x.grad.tolist() == [-3.0, 4.0]


def test_the_discriminator_descends_and_the_encoder_ascends():
    discriminator = Discriminator(2, 2)
    discriminator.load_state_dict({"classify.weight": torch.eye(2), "classify.bias": torch.zeros(2)})
    encoded = torch.tensor([[[2.0, 0.0], [0.0, 0.0], [7.0, 7.0]]], requires_grad=True)
    loss = discriminator(encoded, torch.tensor([[True, True, False]]), torch.tensor([0]))
    assert loss.item() == pytest.approx(math.log(1 + math.exp(-1)) / 2)  # the mean is (1, 0)
    loss.backward()
    wrong = 1 / (1 + math.e) / 2
    assert discriminator.classify.bias.grad.tolist() == pytest.approx([-wrong, wrong])
    np.testing.assert_allclose(encoded.grad[0], [[wrong / 2, -wrong / 2]] * 2 + [[0, 0]], atol=1e-6)


def test_alpha_and_beta_decay_as_in_the_paper():
    assert [LossWeight().at(n) for n in (0, 15_000, 30_000, 90_000)] == pytest.approx(
        [0.05, 0.03, 0.01, 0.01]
    )


@pytest.mark.parametrize(
    ("decay", "rates"),
    [("inverse_sqrt", [0.25, 1, 0.5]), ("linear", [0.25, 1, 5 / 16]), ("none", [0.25, 1, 1])],
)
def test_learning_rates(decay, rates):
    stage = Stage(name="s", objectives=("denoising",), steps=20, learning_rate=1, warmup=4, decay=decay)
    assert [stage.learning_rate_at(step) for step in (0, 3, 15)] == pytest.approx(rates)


def test_orthogonalising_evens_out_singular_values_and_keeps_directions():
    matrix = torch.diag(torch.tensor([5.0, -1.0, 0.2]))
    found = orthogonalise(matrix[None])[0]
    np.testing.assert_allclose(found, matrix.sign(), atol=0.35)
