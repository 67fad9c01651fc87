"""Words: tokens with their language's way of writing taken off, and the way back to code."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal, NamedTuple

from transglot.neural.config import Settings
from transglot.syntax import Function, Kind, Syntax, Token
from transglot.syntax.literals import WIDTHS, Number, quote, read_number

# "code" is what the model spells: keywords, operators, library names. "raw" is a literal kept as written.
Category = Literal["code", "member", "name", "text", "char", "int", "real", "raw"]


class Word(NamedTuple):
    category: Category
    text: str


SELF = Word("name", "<self>")  # the function's own name
QUOTED = Word("code", "<quoted>")  # after a "char": a string of that one letter, where that is another type
SUFFIXES = (QUOTED, *(Word("code", width) for width in WIDTHS))


class Reading(Settings, frozen=True):
    """How code becomes words. With all three at the papers' values, a word is a token as written."""

    placeholders: bool = True
    normalise: bool = True
    comments: bool = False


def read_words(
    syntax: Syntax,
    tokens: Sequence[Token],
    reading: Reading,
    own_name_at: int = -1,
    defined: Collection[str] = (),
) -> list[Word]:
    """`own_name_at` is the offset of the function's name. `defined` are the names that its file declares."""
    spelling = syntax.shared_spelling if reading.normalise else {}
    words: list[Word] = []
    for token in tokens if reading.comments else syntax.without_comments(tokens):
        text, kind = token.text, token.kind
        is_library = kind is Kind.FREE and text in syntax.standard_names and text not in defined
        if not reading.placeholders or is_library or kind in (Kind.SYMBOL, Kind.COMMENT):
            words.append(Word("code", spelling.get(text, text)))
        elif kind is Kind.BOUND and token.declared_at == own_name_at:
            words.append(SELF)
        elif kind in (Kind.BOUND, Kind.FREE, Kind.MEMBER):
            words.append(Word("member" if kind is Kind.MEMBER and text not in defined else "name", text))
        else:
            words.extend(_literal_words(syntax, token))
    return words


def read_function(
    syntax: Syntax, function: Function, reading: Reading, defined: Collection[str] = ()
) -> list[Word]:
    tokens = syntax.tokens_of(function.outer, reading.normalise)
    return read_words(syntax, tokens, reading, function.name_node.start_byte, defined)


def _literal_words(syntax: Syntax, token: Token) -> Iterator[Word]:
    if token.kind is Kind.NUMBER:
        number = read_number(token.text)
        if number:
            yield Word("real" if number.is_real else "int", number.digits)
            yield from (Word("code", width) for width in number.widths)
            return
    elif (value := syntax.text_value(token.text)) is not None:
        yield Word("char" if len(value) == 1 else "text", value)
        if len(value) == 1 and token.kind is Kind.STRING and syntax.write_character(value) != quote(value):
            yield QUOTED
        return
    yield Word("raw", token.text)


def write_words(syntax: Syntax, words: Sequence[Word], reading: Reading) -> list[str]:
    """The token text for each word. A suffix becomes part of the literal before it, and is itself empty."""
    own = {shared: text for text, shared in syntax.shared_spelling.items()} if reading.normalise else {}
    texts = []
    for at, word in enumerate(words):
        category, text = word
        if category == "code":
            text = "" if word in SUFFIXES else own.get(text, text)
        elif category == "text":
            text = quote(text)
        elif category == "char":
            text = quote(text) if QUOTED in words[at + 1 : at + 2] else syntax.write_character(text)
        elif category in ("int", "real"):
            after = words[at + 1 : at + 3]
            widths = tuple(w.text for w in after if w in SUFFIXES) if after and after[0] in SUFFIXES else ()
            text = syntax.write_number(Number(text, category == "real", widths))
        texts.append(text)
    return texts
