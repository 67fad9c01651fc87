import numpy as np
import pytest

from transglot.languages import syntax_of
from transglot.neural.alignment import align
from transglot.neural.brackets import brackets_of
from transglot.neural.translator import source_words
from transglot.neural.vocabulary import END
from transglot.neural.words import SELF, Reading, Word, read_function, write_words


def words_of(language, code, defined=()):
    syntax = syntax_of(language)
    return read_function(syntax, syntax.functions(code)[0], Reading(), defined)


def ids_of(vocabulary, text):
    return vocabulary.encode([Word("code", word) for word in text.split()]).ids


def test_rare_names_and_literals_travel_as_placeholders_and_come_back(corpus):
    vocabulary = corpus.vocabulary
    words = words_of("java", 'int größe(int wide) { return größe(wide * 31337 + "a\\tb".length() + 0.25); }')
    encoded = vocabulary.encode(words)
    assert {word.text for word in encoded.bindings.values()} == {"wide", "31337", "a\tb", "length", "0.25"}
    decoded, sizes = vocabulary.decode(encoded.ids, encoded.bindings)
    assert [word.text for word in decoded] == [word.text for word in words]
    assert decoded.count(SELF) == 2
    assert sum(sizes) == len(encoded.ids)


def test_a_function_reads_the_same_under_other_rare_names(corpus):
    first, second = (words_of("python", f"def {f}({a}):\n  return {a} + 555") for f, a in ("gq", "hw"))
    assert corpus.vocabulary.encode(first).ids.tolist() == corpus.vocabulary.encode(second).ids.tolist()


def test_a_standard_name_that_the_file_defines_is_the_users():
    code = "def f(a):\n  return gcd(a)"
    assert Word("code", "gcd") in words_of("python", code)
    assert Word("name", "gcd") in words_of("python", code, defined={"gcd"})


@pytest.mark.parametrize(
    ("target", "written"),
    [("python", ['"x"', '"\'"', "7", "2.5"]), ("cpp", ['"x"', r"'\''", "7LL", "2.5f"])],
)
def test_literals_are_written_in_the_targets_way(target, written):
    words = words_of("java", r"""void f() { g("x", '\'', 7L, 2.5f); }""")
    texts = write_words(syntax_of(target), words, Reading())
    assert [
        text for word, text in zip(words, texts, strict=True) if word.category not in ("code", "name")
    ] == written


def test_too_many_names_are_noticed(corpus):
    assert corpus.vocabulary.encode([Word("name", f"v{n}") for n in range(40)]).overflow is None
    assert corpus.vocabulary.encode([Word("name", f"v{n}") for n in range(41)]).overflow == "name"


def test_only_the_sources_placeholders_and_the_targets_words_are_allowed(corpus):
    vocabulary = corpus.vocabulary
    source = vocabulary.encode(words_of("python", "def f(unusual):\n  return unusual")).ids
    allowed = vocabulary.allowed(source, vocabulary.languages.index("java"))
    assert allowed[vocabulary.slots["name"]].tolist() == [True] + [False] * 39
    assert allowed[ids_of(vocabulary, "def int return")].tolist() == [False, True, True]


def test_only_the_innermost_bracket_may_close(corpus):
    vocabulary = corpus.vocabulary
    brackets, ids = brackets_of(vocabulary), ids_of(vocabulary, "{ ( [ ] ) }")
    state, endings, allowed = brackets.start((1, 1)), [*ids[3:], END], []
    for at, token in enumerate(ids):
        state = brackets.advance(state, np.array([[token]]))
        assert brackets.depths(state)[0, 0].tolist() == brackets.nesting(ids)[at].tolist()
        allowed.append(np.flatnonzero(brackets.bans(state)[0, 0, endings] == 0).tolist())
    assert allowed == [[2], [1], [0], [1], [2], [3]]


def test_alignment_keeps_its_place_through_repeats_and_insertions():
    source = np.array([[5, 6, 7, 5, 6, 8, 9, END]])
    target = np.array([[5, 6, 7, 40, 41, 5, 6, 9, END]])
    assert align(source, target)[0].argmax(-1).tolist() == [0, 1, 2, 3, 3, 3, 4, 5, 7]


def test_alignment_does_not_see_the_token_to_be_written():
    source = np.array([[5, 6, 7, END]])
    np.testing.assert_array_equal(
        align(source, np.array([[5, 6, 7]]))[:, :2], align(source, np.array([[5, 9, 9]]))[:, :2]
    )


def test_a_local_that_hides_another_gets_its_own_name(corpus):
    syntax = syntax_of("cpp")
    [function] = syntax.functions("int f(int n) { { int k; } int k = n; { int k = 2; n = k; } return k; }")
    names = [word.text for word in source_words(corpus.vocabulary, syntax, function) if word.text[0] == "k"]
    assert names == ["k", "k", "k_", "k_", "k"]
