"""Asking the model for the units that still lack an answer."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from transglot.api.comments import with_comments
from transglot.api.drafts import Draft, Unit
from transglot.languages.layout import ENTRY, Role
from transglot.neural.config import CONFIG_FILE, model_folder
from transglot.neural.translator import Answer, Job, Translator
from transglot.syntax import Function

ENGINE = "neural"


@lru_cache(maxsize=2)
def _translator(folder: Path, _config_written_at: int) -> Translator:
    return Translator.load(folder)


def has_model() -> bool:
    """Whether one came with this installation."""
    return (model_folder(None) / CONFIG_FILE).exists()


def propose(drafts: Sequence[Draft], beam: int, model: Path | None) -> None:
    asked = [(d, u, u.function) for d in drafts for u in d.units if u.function and not u.verdict]
    if not asked:
        return
    config = model_folder(model).resolve() / CONFIG_FILE
    translator = _translator(config.parent, config.stat().st_mtime_ns if config.exists() else 0)
    jobs = [
        Job(
            function,
            draft.source.syntax.name,
            draft.target.syntax.name,
            unit.name or ENTRY + "__",
            draft.names,
        )
        for draft, unit, function in asked
    ]
    for (draft, unit, function), answer in zip(asked, translator.answer(jobs, beam), strict=True):
        _accept(draft, unit, function, answer)


def _accept(draft: Draft, unit: Unit, function: Function, answer: Answer) -> None:
    target, unit.engine = draft.target, ENGINE
    shared = [draft.names[name] for name in draft.outside_names(unit) if name in draft.names]
    for code in answer.candidates:
        if not _is_one_function(draft, code):
            continue
        if unit.item.role is Role.GLOBAL:
            statements = target.body(target.syntax.functions(code)[0])
            if target.declared(statements) == [draft.names[name] for name in unit.item.names]:
                unit.candidates.append(target.globals(statements))
            continue
        above, code = with_comments(draft.source, function, target, target.sharing(code, shared))
        if unit.item.role is Role.ENTRY:
            code = target.entry(target.body(target.syntax.functions(code)[0]))
        unit.candidates.append(f"{above}\n{code}".strip())
    if unit.candidates:
        unit.chosen = 0
    else:
        unit.guess = next(iter(answer.candidates), "")
        unit.refuse(answer.refusal or "none of the model's answers is well formed")


def _is_one_function(draft: Draft, code: str) -> bool:
    syntax = draft.target.syntax
    functions = syntax.functions(code)
    return len(functions) == 1 and functions[0].code.strip() == code.strip() and syntax.is_valid(code)
