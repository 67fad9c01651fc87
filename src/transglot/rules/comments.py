"""The comments that are in no function. Each goes above what follows it, or what it ends the line of."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection

from transglot.ir import nodes as n
from transglot.ir.refusal import Place
from transglot.languages.layout import Layout


def leads(module: n.Module, written: Collection[n.Function], layout: Layout) -> dict[object, str]:
    """See `Outline`. A text ends with a line break if a blank line follows it."""
    if not module.remarks:
        return {}
    shown = [f for f in module.functions if not f.owner and not f.is_implicit and (f in written or f.refusal)]
    variables = [each for home in module.classes for each in (*home.fields, *(home.constants or ()))]
    anchors: list[tuple[Place, int, object]] = [(each.place, each.last_line, each) for each in shown]
    anchors += [(each.declared_at, each.declared_at.line, each) for each in shown if each.declared_at]
    anchors += [
        (each.place, each.last_line if each.refusal else each.place.line, each) for each in module.classes
    ]
    anchors += [(each.place, each.place.line, each) for each in variables if each.place]
    anchors = sorted((each for each in anchors if each[0].column), key=lambda each: each[0])
    found = defaultdict[object, str](str)
    lines = {id(file): file.code.split("\n") for file in module.files}
    for remark in sorted(module.remarks, key=lambda each: each.place):
        file, at = module.file_of(remark.place), bisect_left(anchors, remark.place, key=lambda each: each[0])
        own, line = lines[id(file)], remark.place.line - file.offset
        is_trailing = bool(own[line - 1][: remark.place.column - 1].strip()) if line <= len(own) else False
        before = anchors[at - 1] if at and module.file_of(anchors[at - 1][0]) is file else None
        after = anchors[at] if at < len(anchors) and module.file_of(anchors[at][0]) is file else None
        below = next((each.strip() for each in own[_last_line(own, line) :][:1]), "")
        key: object
        if before and remark.place.line <= before[1] and (is_trailing or getattr(before[2], "refusal", None)):
            if not is_trailing or (isinstance(before[2], n.Class) and before[2].refusal):
                continue  # It is in the source that stands in a comment.
            key, below = before[2], "code"
        elif before is None and not (after and _is_attached(own, line, after[0].line - file.offset)):
            key = file.output, "start"
        else:
            key = after[2] if after else (file.output, "end")
        found[key] += layout.comment(remark.text) + ("\n" if below else "\n\n")
    return {key: text.removesuffix("\n") for key, text in found.items()}


def _last_line(lines: list[str], first: int) -> int:
    """Of the comment or docstring that starts on a line."""
    start = lines[first - 1].strip() if first <= len(lines) else ""
    for opening, closing in (("/*", "*/"), ('"""', '"""'), ("'''", "'''")):
        if start.startswith(opening) and closing not in start[len(opening) :]:
            return next((at + 1 for at in range(first, len(lines)) if closing in lines[at]), first)
    return first


def _is_attached(lines: list[str], first: int, anchor: int) -> bool:
    """Whether only comments lie between."""
    line = _last_line(lines, first)
    while line + 1 < anchor and lines[line].strip().startswith(("//", "/*", "# ")):
        line = _last_line(lines, line + 1)
    return line + 1 >= anchor
