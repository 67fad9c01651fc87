"""What older standards and other builds allow in a C++ source, taken out so that it parses and compiles."""

import re

_ODD = re.compile(
    r"""(?://[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*\#(?:\\\n|[^\n])*)"""
    r"|\b(?:class|struct)\s+(?P<exported>[A-Z][A-Z\d_]+)(?=\s+(?!final\b)\w+\s*(?:final\s*)?[:{])"
    r"|(?P<linkage>\b[A-Z\d_]*_(?:API|EXPORT|DLL))(?=[ \t]+[A-Za-z_]\w*[\s*&:<]+[\w*&])"
    r"|(?P<register>\bregister\b)"
    r"|(?:\)|\bconst)\s*(?P<thrown>throw\s*\(\s*(?:const\s+)?[A-Za-z_][\w\s:,&*]*\))(?=\s*[{:=;])"
    r"|^[ \t]*(?:(?:explicit|virtual|inline)\s+)*~?(?P<class>\w+)[ \t]*(?P<own><[\w, ]+>)(?=[ \t]*\()",
    re.S | re.M,
)
_STATEMENT = re.compile(r"\b(if|else|while|for)\b[^;{}]*$")


def standardised(code: str) -> str:
    """Every line keeps its number."""

    def without(found: re.Match[str]) -> str:
        odd = next((name for name in ("exported", "linkage", "register", "thrown", "own") if found[name]), "")
        is_call = odd == "own" and not re.search(rf"\b(class|struct)\s+{found['class']}\b", code)
        is_throwing = odd == "thrown" and _STATEMENT.search(code, max(0, found.start() - 500), found.start())
        if not odd or is_call or is_throwing:
            return found[0]
        return code[found.start() : found.start(odd)] + re.sub(r"\S", " ", found[odd])

    return _ODD.sub(without, code)
