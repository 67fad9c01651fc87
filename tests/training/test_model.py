import numpy as np
import pytest
import torch

from transglot.neural.alignment import align
from transglot.neural.brackets import brackets_of
from transglot.neural.inputs import make_sources, padded
from transglot.neural.search import Search
from transglot.neural.vocabulary import MASK, PAD
from transglot.training.examples import Example, ExampleMaker, Examples, overlap
from transglot.training.network.generation import TorchNetwork, encode
from transglot.training.noise import Corrupter
from transglot.training.objectives import Objectives, teacher_forced_logits
from transglot.training.recipe import Noise, Stage
from transglot.training.schedule import Task, tasks

JAVA = 1


@pytest.fixture
def rows(corpus):
    sequences = corpus.sequences("java", "functions")
    return [sequences[0], sequences[len(sequences) - 1]]


@torch.no_grad()
def logits(model, vocabulary, rows):
    languages = np.full(len(rows), JAVA)
    sources = make_sources(vocabulary, rows, languages, with_graph=True)
    return teacher_forced_logits(model, vocabulary, sources, encode(model, sources), padded(rows), languages)


def test_padding_changes_no_logit(random_model, corpus, rows):
    assert len(rows[0]) < len(rows[1])
    alone, together = (logits(random_model, corpus.vocabulary, batch)[0] for batch in (rows[:1], rows))
    np.testing.assert_allclose(together[: len(alone)], alone, atol=1e-3)


def test_padding_changes_no_loss(random_model, corpus, rows):
    def losses(batch):
        copies = [Example(row, JAVA, row) for row in batch]
        task = Task("denoising", JAVA, JAVA, None, np.zeros(2), ())
        with torch.no_grad():
            return Objectives(random_model, corpus.vocabulary)(Examples(task, copies, 50), True, True)

    first, second, together = losses(rows[:1]), losses(rows[1:]), losses(rows)
    assert set(together) == {"denoising", "distance", "depth", "domain"}
    for name, loss in together.items():
        assert loss.item() == pytest.approx((first[name] + second[name]).item(), rel=1e-4)


def test_cached_decoding_equals_uncached(random_model, corpus, rows):
    vocabulary, languages, targets = corpus.vocabulary, np.full(2, JAVA), padded(rows)
    assert targets.shape[1] > 32  # so that the cache must grow
    sources = make_sources(vocabulary, rows, languages, with_graph=True)
    previous = np.hstack([vocabulary.start(languages)[:, None], targets[:, :-1]])
    nesting, alignment = brackets_of(vocabulary).nesting(previous), align(sources.ids, targets)
    decoding = TorchNetwork(random_model).start(sources, languages, beam=1)
    steps = [
        decoding.step(previous[:, [t]], nesting[:, [t]], alignment[:, [t]]) for t in range(targets.shape[1])
    ]
    uncached = logits(random_model, vocabulary, rows).log_softmax(-1)
    np.testing.assert_allclose(np.concatenate(steps, axis=1), uncached, atol=1e-3)


def test_the_graph_reaches_the_encoders_output(random_model, corpus, rows):
    with_graph, without = (
        encode(random_model, make_sources(corpus.vocabulary, rows, np.full(2, JAVA), given)).states
        for given in (True, False)
    )
    assert not torch.allclose(with_graph, without, atol=1e-2)


def test_the_encoder_learns_nothing_of_the_target_but_through_its_input(random_model, corpus, rows):
    seen = []
    random_model.graph.register_forward_pre_hook(lambda _, arguments: seen.append(arguments[1]))
    noised = np.array([MASK, *rows[0][3:9]])
    for clean in rows:
        task = Task("denoising", JAVA, JAVA, None, np.zeros(1), ())
        Objectives(random_model, corpus.vocabulary)(
            Examples(task, [Example(noised, JAVA, clean)], 1), True, False
        )
    assert torch.equal(*seen)


def test_the_decoder_can_start_from_the_encoder(random_model):
    cross = random_model.decoder[1].cross_attention.query.weight.clone()
    random_model.copy_encoder_to_decoder()
    decoder = random_model.decoder.state_dict()
    assert all(torch.equal(decoder[name], value) for name, value in random_model.encoder.state_dict().items())
    assert torch.equal(decoder["1.cross_attention.query.weight"], cross)


def test_plain_noise_has_the_stated_rates_and_reach(corpus):
    row, rng = np.arange(10, 210), np.random.default_rng(0)
    corrupter = Corrupter(corpus.vocabulary, Noise(mask=0.2, drop=0.1, shuffle=0))
    noised = np.concatenate([corrupter.corrupt(row, JAVA, rng) for _ in range(50)])
    assert (len(noised), (noised == MASK).sum()) == pytest.approx((9000, 2000), abs=120)
    shuffled = Corrupter(corpus.vocabulary, Noise(mask=0, drop=0, shuffle=3)).corrupt(row, JAVA, rng)
    assert sorted(shuffled) == row.tolist()
    assert abs(shuffled - row).max() == 2


def test_focused_noise_spares_what_the_languages_share(corpus, rows):
    corrupter, rng = (
        Corrupter(corpus.vocabulary, Noise(mask=0, drop=0.2, shuffle=0, focus=1)),
        np.random.default_rng(0),
    )
    kept = np.concatenate([corrupter.corrupt(rows[0], JAVA, rng) for _ in range(200)])
    type_, name = rows[0][:2]  # `int`, which Python lacks, and the function's name
    assert (kept == type_).sum() < 0.7 * 200 * (rows[0] == type_).sum()
    assert (kept == name).sum() > 0.9 * 200


def test_masking_asks_for_15_percent_and_changes_nothing_else(corpus):
    row = np.arange(10, 210)
    shown, labels = Corrupter(corpus.vocabulary, Noise()).mask(row, np.random.default_rng(0))
    asked = labels != PAD
    assert asked.sum() == 30
    assert (labels[asked] == row[asked]).all()
    assert (shown[~asked] == row[~asked]).all()
    assert 18 <= (shown == MASK).sum() < 30


def test_languages_alternate_and_batches_fit_their_tokens(corpus):
    stage = Stage(
        name="s", objectives=("back_translation", "denoising"), steps=1, learning_rate=0, batch_tokens=150
    )
    upcoming = tasks(corpus, stage, (0,), {})
    first = [next(upcoming) for _ in range(12)]
    assert [task.language for task in first] == [0, 1, 2] * 4
    assert len({(task.language, task.pivot) for task in first}) == 9
    assert all(
        75 < padded([task.sequences[at] for at in task.rows]).size <= 150 or len(task.rows) < 4
        for task in first
    )


@pytest.mark.parametrize(("least_overlap", "shown_in"), [(0, 0), (0.99, JAVA)])
def test_back_translation_leads_to_real_code_and_falls_back_on_noise(
    random_model, corpus, least_overlap, shown_in
):
    vocabulary, sequences = corpus.vocabulary, corpus.sequences("java", "functions")
    stage = Stage(
        name="s", objectives=("back_translation",), steps=1, learning_rate=0, least_overlap=least_overlap
    )
    maker = ExampleMaker(
        Corrupter(vocabulary, Noise()), Search(TorchNetwork(random_model), vocabulary), stage
    )
    [examples] = maker([Task("back_translation", JAVA, 0, sequences, np.array([1]), (0,))])
    [row], spelt = examples.rows, sequences[1] >= vocabulary.first_piece
    assert row.language == shown_in
    assert vocabulary.allowed(row.target, shown_in)[row.shown[row.shown != MASK]].all()
    assert (row.target[spelt] == sequences[1][spelt]).all()


def test_overlap_counts_names_and_literals_only():
    assert overlap(np.array([7, 7, 8, 50]), np.array([7, 9, 60, 61]), first_piece=10) == (2 * 1 + 1) / (
        3 + 2 + 1
    )
