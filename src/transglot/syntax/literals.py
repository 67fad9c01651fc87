"""Literals as values, so that they can be read in one language and written in another."""

import re
from typing import NamedTuple

_CONTROLS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "a": "\a", "v": "\v", "s": " ", "\n": ""}
_ESCAPE = re.compile(
    r"\\(?:([0-7]{1,3})|(?:x|u+(?=\w{4}))((?<=x)[\da-fA-F]{1,5}|[\da-fA-F]{4})|U(000[\da-fA-F]{5})|(.))", re.S
)
_WRITTEN = {"\n": r"\n", "\t": r"\t", "\r": r"\r", "\\": r"\\"}
_NUMBER = re.compile(r"(0x[\da-f]+|0b[01]+|0o[0-7]+|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)([ulfd]*)")

UNSIGNED, LONG, SINGLE = "<unsigned>", "<long>", "<single>"
WIDTHS = (UNSIGNED, LONG, SINGLE)


class Number(NamedTuple):
    digits: str  # valid in all the languages
    is_real: bool
    widths: tuple[str, ...]  # what its suffix said, out of WIDTHS


def unescape(body: str) -> str:
    """The value of the text between the quotes of a Java or C++ literal."""

    def character(match: re.Match[str]) -> str:
        octal, short, long, other = match.groups()
        if other is not None:
            return _CONTROLS.get(other, other)
        return chr(int(octal, 8) if octal else int(short or long, 16))

    # Java writes a character beyond the basic plane as two escapes, which must become one.
    return _ESCAPE.sub(character, body).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


def quote(value: str, mark: str = '"') -> str:
    """A literal with this value, in escapes that all the languages read alike."""

    def written(character: str) -> str:
        if character == mark:
            return "\\" + mark
        if character in _WRITTEN:
            return _WRITTEN[character]
        code = ord(character)
        if character.isprintable() or code > 0xFFFF:
            return character
        return f"\\{code:03o}" if code < 0x80 else f"\\u{code:04x}"

    return mark + "".join(map(written, value)) + mark


def read_number(text: str) -> Number | None:
    """None for the forms that only one language has, such as imaginary numbers."""
    match = _NUMBER.fullmatch(text.lower().replace("_", "").replace("'", ""))
    if not match:
        return None
    digits, suffix = match.groups()
    is_real = not digits.startswith("0x") and bool(set(digits + suffix) & set(".efd"))
    if is_real:
        digits += "0" if digits.endswith(".") else ".0" if digits.isdigit() else ""
        return Number("0" * digits.startswith(".") + digits, True, (SINGLE,) * ("f" in suffix))
    if re.fullmatch("0o?[0-7]+", digits):
        digits = str(int(digits.replace("o", ""), 8))
    elif re.fullmatch(r"0\d+", digits):
        return None
    elif digits.startswith("0x"):
        digits = "0x" + digits[2:].upper()
    return Number(digits, False, (UNSIGNED,) * ("u" in suffix) + (LONG,) * ("l" in suffix))
