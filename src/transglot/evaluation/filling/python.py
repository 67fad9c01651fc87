"""Filling a Python script. Its arguments need no adapting."""

import re

from transglot.evaluation.benchmark import FILLED, Script
from transglot.evaluation.candidate import Candidate
from transglot.languages import syntax_of
from transglot.languages.running import Unit

_MAIN_GUARD = re.compile(r"^if\s+__name__\s*==", re.MULTILINE)
_FUTURE = re.compile(r"^from __future__ import .*$", re.MULTILINE)


def fill(script: Script, candidate: Candidate) -> Unit:
    code = _MAIN_GUARD.sub("if 'candidate' ==", _FUTURE.sub("", candidate.code))
    imports = syntax_of("python").imports(code)
    alias = f"{FILLED} = {candidate.callee}"
    return Unit(
        "\n".join([*_FUTURE.findall(candidate.code), script.head, *imports, code, alias, script.tail])
    )
