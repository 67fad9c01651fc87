"""Valid C++ that the grammar cannot parse, spelled in a way that it can. Every line keeps its number."""

import re

NO_VALUES = "no_values__"
"""Stands for empty braces."""
_CALLED = "operator__"
_SYMBOL = r"\(\s*\)|\[\s*\]|[-+*/%^&|~!=<>]+"
NO_CODE = (
    r"""(?P<kept>//[^\n]*|/\*.*?\*/|R"(?P<mark>[^(\n]*)\(.*?\)(?P=mark)"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|^[ \t]*\#[^\n]*)"
)
_REPAIR = re.compile(
    rf"{NO_CODE}"
    rf"|(?P<before>(?:\breturn|->|(?<!:):|[.(,=!?;{{}}+/-])\s*)operator\s*(?P<symbol>{_SYMBOL})(?=\s*\()"
    r"|(?P<braces>=[ \t]*\{[ \t]*\}(?=\s*[,)]))"
    r"|(?P<inline>\binline(?=\s+friend\b))"
    r"|(?P<freed>\bdelete\s*\[\s*\]\s*(?=\())"
    r"|(?P<unnamed>\*[ \t]+(?==[^=]))"
    r"|\btypename\s+(?=(?:::)?\w+\s*(?:::|<))"
    r"|(?P<access>\.|->|::)[ \t]*template\s"
    r"|\bnew\s+(?P<pointee>[\w:<>, ]+?)[ \t]*(?P<stars>\*+)(?=\s*\[)"
    r"|\b(?:extern\s+)?template\s+(?=\w)[^;{]*;"
    r"|(?P<destructor>~\w+)\s*<[\w\s,]*>(?=\s*\(\s*\))"
    r"|(?P<macro>\b[A-Z\d_]*(?:API|EXPORT|DLL|INLINE|CONSTEXPR|NODISCARD)[A-Z\d_]*)(?=\s+[A-Za-z_~])"
    r"|\b(?:[A-Z\d_]+_(?:NOEXCEPT|OVERRIDE|FINAL)|_?_?[Nn]oreturn(?=\s+\w))\b(?=\s*[;{:=a-z])",
    re.S | re.M,
)


def repaired(code: str) -> str:
    """A macro that is still there is one of another file. By its name, it only tells how to link."""

    def repair(found: re.Match[str]) -> str:
        if found["kept"] or (found["macro"] and _is_type(found["macro"], code)):
            return found[0]
        if found["freed"]:
            return re.sub(r"[][]", " ", found[0])
        if found["symbol"]:
            return found["before"] + _CALLED + "".join(found["symbol"].split()).encode().hex()
        if found["braces"] or found["unnamed"]:
            return f"= {NO_VALUES}" if found["braces"] else "* unused "
        if stars := len(found["stars"] or ""):
            return f"new {'std::add_pointer_t<' * stars}{found['pointee']}{'>' * stars}"
        rest = found[0].removeprefix(name := found["destructor"] or found["access"] or "")
        return name + re.sub(r"[^\n]", " ", rest)

    return _REPAIR.sub(repair, code)


def _is_type(name: str, code: str) -> bool:
    return (
        re.search(rf"\b(class|struct|enum|using)\s+{name}\s*[{{:;=]|\btypedef\b[^;]*\b{name}\s*;", code)
        is not None
    )


def original_name(name: str) -> str:
    """Of an operator that is called by its name."""
    return (
        "operator" + bytes.fromhex(name.removeprefix(_CALLED)).decode() if name.startswith(_CALLED) else name
    )
