import json
import shutil

import numpy as np
import pytest
from rich.progress import Progress

from transglot.diagnostics import SourceError
from transglot.languages import syntax_of
from transglot.neural.config import SHIPPED_MODEL
from transglot.neural.translator import Translator
from transglot.neural.vocabulary import Vocabulary
from transglot.neural.words import write_words
from transglot.training.corpus.build import CorpusSettings, build_corpus
from transglot.training.corpus.store import Corpus
from transglot.training.noise import Corrupter
from transglot.training.pairs.encoding import Pairs
from transglot.training.pairs.making import PairMaker, Tried, read_chunk
from transglot.training.pairs.plain import plain_translation
from transglot.training.pairs.rewrites import as_people_write
from transglot.training.pairs.verifying import Proposal, Result, verify
from transglot.training.recipe import Noise, PairMaking, Stage, load_recipe
from transglot.training.trainer import Trainer, make_accelerator

LARGER = "def larger(first, b):\n    if first > b:\n        return first\n    return b"
SELF_TRAINING = [
    'stages.2.objectives=["translation", "translation", "denoising"]',
    'stages.2.languages=["python", "java"]',
    'stages.2.pairs={engine="rules", functions=12}',
    "stages.2.steps=6",
]


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary.load(SHIPPED_MODEL)


def squeezed(code):
    return "".join(code.split())


def shown(vocabulary, ids, language):
    words, _ = vocabulary.decode(ids, {})
    return "".join(write_words(syntax_of(language), words, vocabulary.reading))


def stage_with(making):
    return Stage(name="s", objectives=("translation",), steps=1, learning_rate=0, pairs=making)


@pytest.mark.parametrize(
    ("source", "target", "code", "expected"),
    [
        (
            "python",
            "java",
            "def f(a, b):\n    return a * b * a // b % 7",
            "int b) { return a * b * a / b % 7",
        ),
        (
            "python",
            "cpp",
            "def f(s: str, a):\n    return a[len(s)] + 1",
            "(std::string s, std::vector<int>& a",
        ),
        ("python", "java", "def f(n):\n    return 3 ** n % 5", "(int) Math.pow(3, n) % 5"),
        ("java", "python", "int f(int n){return n<2 ? n%2 : n*f(n/2);}", "n % 2 if n < 2 else n * f(n // 2"),
        ("java", "cpp", "int f(int n) { return n < 2 ? 1 : n * f(n - 1); }", "1 : n * f(n - 1)"),
    ],
)
def test_a_plain_translation_has_no_guards(source, target, code, expected):
    assert squeezed(expected) in squeezed(plain_translation(code, source, target))


@pytest.mark.parametrize("code", ["def f(a):\n    return g(a)", "def f(s: str):\n    return s.title()"])
def test_there_is_no_plain_translation_where_more_is_needed(code):
    assert plain_translation(code, "python", "cpp") is None


def test_only_what_agrees_with_its_source_is_verified():
    right, wrong = (f"static int larger(int a, int b) {{ return Math.{f}(a, b); }}" for f in ("max", "min"))
    assert verify([
        Proposal("python", LARGER, {"java": ["static int larger(", wrong, right], "cpp": []}),
        Proposal("python", LARGER, {"java": [wrong]}),
        Proposal("python", "def f(a, b): return 0 * a * b", {"java": [right.replace("Math.max(a, b)", "0")]}),
    ]) == [
        {"java": Result("verified", right), "cpp": Result("untranslated")},
        {"java": Result("mismatch")},
        {"java": Result("unchecked")},
    ]  # fmt: skip


def test_a_function_and_two_translations_give_six_pairs(vocabulary):
    pairs = Pairs(vocabulary, 511)
    results = {
        name: Result("verified", plain_translation(LARGER, "python", name)) for name in ("java", "cpp")
    }
    pairs.add(Tried("python", LARGER, results))
    pairs.add(Tried("python", LARGER + " + 1", {"java": Result("mismatch")}))
    forward = {direction: pair.is_forward for direction, [pair] in pairs.training.items()}
    assert forward == {(a, b): a == 0 for a in range(3) for b in range(3) if a != b}
    assert shown(vocabulary, pairs.training[0, 1][0].source, "python").startswith(
        "def<self>(value0:int,b:int)->int"
    )
    assert shown(vocabulary, pairs.training[0, 1][0].target, "java").startswith("int<self>(intvalue0,intb)")
    assert shown(vocabulary, pairs.training[1, 0][0].target, "python").startswith(
        "def<self>(value0,b)<indent>"
    )


def test_a_target_has_no_placeholder_that_its_source_lacks(vocabulary):
    pairs = Pairs(vocabulary, 511)
    python = "def f(len_: int) -> int:\n    spare: int = 2**31 - 1\n    return spare - len_"
    java = "int f(int len) { int unused; return Integer.MAX_VALUE - len; }"
    pairs.add(Tried("java", java, {"python": Result("verified", python)}))
    [(direction, [pair])] = pairs.training.items()  # nothing tells the model to write `unused`
    assert direction == (1, 0)
    assert "(len)<indent>spare=2**31-1" in shown(vocabulary, pair.target, "python")
    assert vocabulary.extended(pairs.counts(), False).allowed(pair.source, 0)[pair.target].all()


def test_renaming_is_one_to_one_and_the_same_on_both_sides(vocabulary):
    source = np.concatenate([vocabulary.names[:9], [vocabulary.first_piece], vocabulary.names[:2]])
    target = np.concatenate([source[::-1], vocabulary.names[9:10]])
    changed = 0
    for seed in range(20):
        ours, theirs = Corrupter(vocabulary, Noise()).rename(source, target, np.random.default_rng(seed))
        assert theirs.tolist() == [*ours[::-1], target[-1]]
        assert (len(set(theirs)), ours[9], ours[10]) == (11, source[9], ours[0])
        changed += (ours != source).sum()
    assert changed > 20


def test_rewrites_keep_meaning():
    code = "def f(n):\n    i = 2\n    j = n\n    k = i + 1\n    rows = [[-1] * i for _ in range(j)]\n"
    forms = {as_people_write(f"{code}    return rows, i, j, k, {seed} * 0") for seed in range(12)}
    assert any("i, j = " in form for form in forms)
    assert any("[-1 for " in form for form in forms)
    for form in forms:
        exec(form, scope := {})
        assert scope["f"](1) == ([[-1, -1]], 2, 1, 3, 0)


def test_processes_share_the_chunks_and_none_is_made_twice(corpus, tmp_path, monkeypatch):
    asked = []

    def refuse_all(proposals):
        asked.extend(each.code for each in proposals)
        return [dict.fromkeys(each.candidates, Result("mismatch")) for each in proposals]

    monkeypatch.setattr("transglot.training.pairs.making._CHUNK", 2)
    monkeypatch.setattr("transglot.training.pairs.making.verify", refuse_all)
    making = PairMaking("rules", 5)
    for process, so_far in ((0, 3), (1, 5), (0, 5)):
        maker = PairMaker(corpus, tmp_path, 1, process, processes=2)
        chunks = maker.chunks(stage_with(making), making, [])
        list(maker.make(chunks, making, None))
        assert len(asked) == len(set(asked)) == so_far
    earlier = [tried for path in chunks for tried in read_chunk(path)]
    later = maker.chunks(stage_with(making), making, earlier)
    assert {wanted.code for chunk in later.values() for wanted in chunk}.isdisjoint(asked)


def test_the_model_gets_what_still_lacks_a_translation(tmp_path):
    (tmp_path / "a.py").write_text(f"{LARGER}\ndef needy(a):\n    return elsewhere(a)\n")
    build_corpus([tmp_path / "a.py"], tmp_path / "corpus", CorpusSettings(like=SHIPPED_MODEL), pytest.fail)
    maker, making = PairMaker(Corpus(tmp_path / "corpus"), tmp_path / "pairs", 1), PairMaking("model", 9)
    earlier = [Tried("python", LARGER, {"java": Result("mismatch"), "cpp": Result("verified", "...")})]
    chunks = maker.chunks(stage_with(making), making, earlier)
    list(maker.make(chunks, making, Translator.load()))
    [tried] = read_chunk(*chunks)
    assert {target: result.status for target, result in tried.results.items()} == {"java": "verified"}


def test_self_training_resumes_without_making_its_pairs_again(corpus, tmp_path, monkeypatch):
    def train(run, stop_at=None):
        def say(line):
            if line.startswith(f"step {stop_at} "):
                raise KeyboardInterrupt

        recipe = load_recipe("tiny", [*SELF_TRAINING, "validate_every=2"])
        Trainer(recipe, corpus, run, None, make_accelerator(None)).train(Progress(disable=True), say)
        lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
        return [line["train"] | {"seconds": 0} for line in lines if "train" in line]

    whole = train(tmp_path / "whole")
    assert "translation" in whole[-1]
    assert Vocabulary.load(tmp_path / "whole/model").file.annotates
    shutil.copytree(tmp_path / "whole/pairs", tmp_path / "broken/pairs")
    monkeypatch.setattr("transglot.training.pairs.making.verify", pytest.fail)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", stop_at=12)
    assert train(tmp_path / "broken") == whole


def test_translation_needs_pairs():
    with pytest.raises(SourceError, match="needs `pairs`"):
        load_recipe("tiny", SELF_TRAINING[:1])
