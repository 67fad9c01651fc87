import gzip
import hashlib
import json

import numpy as np
import pytest

from transglot.diagnostics import SourceError
from transglot.neural.words import Reading
from transglot.training.corpus.build import CorpusSettings, build_corpus
from transglot.training.corpus.licences import is_allowed, licence_of_text
from transglot.training.corpus.store import Corpus

LONG = "def mix(a):\n" + "".join(f"    a = a * {n} + {n + 100}\n" for n in range(40)) + "    return a\n"
SEARCH = """def {0}({1}, {2}):
    for {3} in range(len({1})):
        if {1}[{3}] == {2}:
            return {3}
    return -1
"""
PLAIN = Reading(placeholders=False, normalise=False)


@pytest.fixture
def build(tmp_path):
    """Write files, build a corpus of those under `in`, and give it with its warnings."""

    def run(files, **settings):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        warnings = []
        build_corpus([tmp_path / "in"], tmp_path / "out", CorpusSettings(**settings), warnings.append)
        return Corpus(tmp_path / "out"), [str(warning) for warning in warnings]

    return run


def texts(corpus, language, *parts):
    stored = [corpus.sequences(language, part) for part in parts or ("functions", "validation")]
    rows = [sequences[at] for sequences in stored for at in range(len(sequences))]
    return [" ".join(word.text for word in corpus.vocabulary.decode(row, {})[0]) for row in rows]


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


@pytest.mark.parametrize(("comments", "said"), [(False, ""), (True, "<newline> // two  words ")])
def test_files_and_their_functions(build, comments, said):
    code = 'class A { int x;\n int f() {\n // two  words\n return "é y"; } void g() {} }'
    corpus, _ = build({"in/A.java": code}, reading=Reading(False, False, comments))
    assert texts(corpus, "java") == [f'int f ( ) {{ {said}return "é y" ; }}', "void g ( ) { }"]
    assert texts(corpus, "java", "files")[0].startswith("class A { int x ; int f")
    assert isinstance(corpus.sequences("java", "files")._ids, np.memmap)


def test_codesearchnet_records_and_bad_lines(build):
    records = lines({"repo": "r", "language": "java", "code": "int f() { return 1; }", "code_tokens": []})
    records += "{broken\n" + lines({"language": "go", "code": "func f() {}"})
    corpus, warnings = build({"in/train_0.jsonl.gz": gzip.compress(records.encode())}, keep_aside=False)
    assert len(texts(corpus, "java")) == 1
    assert [warning.split("/")[-1][:19] for warning in warnings] == [
        "train_0.jsonl.gz:2:",
        "train_0.jsonl.gz:3:",
    ]


def test_a_file_as_windows_saves_it_is_an_exact_duplicate(build):
    saved = b"\xef\xbb\xbf" + LONG.replace("    ", "\t").replace("\n", "\r\n").encode()
    corpus, warnings = build({"in/a.py": LONG, "in/b.py": saved, "in/c.py": b"x = '\xe9'"}, reading=PLAIN)
    assert corpus.index.left_out == {"exact duplicate": 1, "unreadable": 1}
    assert "c.py:1: not UTF-8" in warnings[0]


@pytest.mark.parametrize(("threshold", "count"), [(0.8, 1), (1, 2)])
def test_near_duplicates(build, threshold, count):
    files = {"in/a.py": LONG, "in/b.py": LONG.replace("return a", "return -a")}
    corpus, _ = build(files, reading=PLAIN, near_threshold=threshold)
    assert len(texts(corpus, "python")) == count


def test_a_renamed_evaluation_function_goes_and_takes_its_file_along(build, tmp_path):
    files = {
        "in/a.py": SEARCH.format("find", "xs", "x", "k") + LONG,
        "eval/t.py": SEARCH.format("f", "a", "b", "i"),
    }
    corpus, _ = build(files, reading=PLAIN, exclude=[tmp_path / "eval"])
    assert [text.split()[1] for text in texts(corpus, "python")] == ["mix"]
    assert texts(corpus, "python", "files") == []


def test_what_is_kept_aside(build):
    def is_zero(text, modulus):
        return int(hashlib.sha256(text.encode()).hexdigest(), 16) % modulus == 0

    functions = [{"code": f"def Step_{n}():\n  return {n}"} for n in range(40)]
    programs = [{"id": f"judge_{n}-7", "code": f"int main() {{ f({n}); }}", "tests": []} for n in range(12)]
    corpus, _ = build(
        {"in/python-x.jsonl": lines(*functions), "in/cpp.jsonl": lines(*programs)}, reading=PLAIN
    )
    assert {int(text.split()[-3]) for text in texts(corpus, "python")} == {
        n for n in range(40) if not is_zero(f"step{n}", 10)
    }
    assert {int(text.split()[-4]) for text in texts(corpus, "cpp")} == {
        n for n in range(12) if not is_zero(f"judge_{n}", 3)
    }


def test_the_licence_filter_goes_by_the_nearest_statement(build):
    files = {
        "in/open/LICENSE": "Permission is hereby granted,\n free of charge, to any person",
        "in/open/deep/a.py": "def kept(): pass",
        "in/open/b.py": "# SPDX-License-Identifier: GPL-3.0-only\ndef header(): return 1",
        "in/open/vendored/COPYING": "All rights reserved.",
        "in/open/vendored/c.py": "def vendored(): return 2",
        "in/d.py": "def unknown(): return 3",
    }
    corpus, _ = build(files, reading=PLAIN, licences=["permissive"])
    assert [text.split()[1] for text in texts(corpus, "python")] == ["kept"]


@pytest.mark.parametrize(
    ("expression", "allowed"),
    [
        ("MIT OR GPL-2.0", True),
        ("MIT AND GPL-2.0", False),
        ("(MIT OR X) AND ISC", True),
        ("MIT WITH X", False),
    ],
)
def test_licence_expressions(expression, allowed):
    assert (
        is_allowed(licence_of_text(f"/* SPDX-License-Identifier: {expression} */"), ["permissive"]) == allowed
    )


def test_one_vocabulary_serves_all_languages(corpus):
    ids = [set(corpus.sequences(language, "functions")[0].tolist()) for language in ("python", "java", "cpp")]
    shared, _ = corpus.vocabulary.decode(np.array(sorted(set.intersection(*ids))), {})
    assert {"return", "{", ";", "<self>"} <= {word.text for word in shared}


def test_a_cut_file_is_named(build, tmp_path):
    corpus, _ = build({"in/a.py": LONG})
    (tmp_path / "out/python-files.ids").write_bytes(b"1234")
    with pytest.raises(SourceError, match=r"python-files\.ids"):
        corpus.sequences("python", "files")


def test_the_command_replaces_only_a_corpus_and_only_when_forced(tmp_path, transglot_cli):
    (tmp_path / "a.py").write_text(LONG)
    command = ["corpus", tmp_path / "a.py", "-o"]
    assert "something other than a corpus" in transglot_cli(*command, tmp_path, "--force").stderr
    assert transglot_cli(*command, tmp_path / "out").returncode == 0
    assert transglot_cli(*command, tmp_path / "out").returncode == 2
