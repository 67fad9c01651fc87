"""The cache of translated projects is never stale, and never needed."""

from unittest.mock import Mock

import pytest

from transglot.api import batches, cache
from transglot.api.translation import Options, Project, Source
from transglot.sandbox import Unavailable

HALF = Project([Source("def half(n: int) -> int:\n    return n // 2\n", "python", "half.py", "half")])
RULES = {"target": "java", "engine": "rules", "check": False}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Returns the result, and whether it was made anew."""
    spy = Mock(wraps=batches.translate_projects)
    monkeypatch.setattr(batches, "translate_projects", spy)
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path / "package")

    def translate(project=HALF, **options):
        spy.reset_mock()
        [(_, done)] = batches.translate_in_batches([project], Options(**RULES | options), use_cache=True)
        return done, spy.called

    return translate


def test_a_second_run_gives_the_same_without_work(run):
    first, _ = run(check=True)
    assert first.reports[0].functions[0].status == "verified"
    assert run(check=True) == (first, False)


@pytest.mark.parametrize(
    "change",
    [
        {"project": Project([HALF.sources[0]._replace(code="x = 1")])},
        {"project": Project([HALF.sources[0]._replace(stem="other")])},
        {"target": "cpp"},
        {"exact": True},
        {"stdin": ["1"]},
    ],
)
def test_other_code_or_options_are_translated_anew(run, change):
    run()
    assert [run(**change)[1], run(**change)[1], run()[1]] == [True, False, False]


@pytest.mark.parametrize("name", ["package/rules/engine.py", "model/config.json", "bin/compiler"])
def test_a_changed_tool_model_or_compiler_is_noticed(run, tmp_path, monkeypatch, name):
    (path := tmp_path / name).parent.mkdir(parents=True)
    path.touch(0o755)
    monkeypatch.setattr("transglot.languages.toolchains.toolchain_files", lambda: [tmp_path / "bin/compiler"])
    options = Options("java", model=tmp_path / "model")
    before = cache.Cache(options)._entry(HALF)
    assert cache.Cache(options)._entry(HALF) == before
    path.write_text("newer")
    assert cache.Cache(options)._entry(HALF) != before


@pytest.mark.parametrize(
    "damage", [lambda data: data[:50], lambda data: data.replace(b"floorDiv", b"floorMod")]
)
def test_a_damaged_entry_is_made_again(run, tmp_path, damage):
    first, _ = run()
    [entry] = (tmp_path / "cache/translations").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert [run(), run()] == [(first, True), (first, False)]


def test_a_cache_that_cannot_be_written_costs_only_time(run, tmp_path):
    (tmp_path / "cache").touch()
    assert "floorDiv" in run()[0].files["half.java"]


def test_what_could_not_be_checked_is_tried_again(run, monkeypatch):
    monkeypatch.setattr("transglot.sandbox.Sandbox.__init__", Mock(side_effect=Unavailable("no sandbox")))
    [function] = run(check=True)[0].reports[0].functions
    assert (function.status, function.reason) == ("unchecked", "no sandbox")
    assert run(check=True)[1]


def test_a_file_that_only_speaks_of_trouble_is_kept(run):
    project = Project([HALF.sources[0]._replace(code="def f(x='No space left'):\n    return eval(x)\n")])
    assert [run(project)[1], run(project)[1]] == [True, False]
