"""Putting a candidate into a script, with the script's arguments adapted to the candidate's parameters.

A translator cannot know whether a script passes an array or a list, an `int` or a `long`. Those two choices
are adapted, and no others: a candidate that takes a string for a number, or lacks a parameter, fails.
"""

from transglot.evaluation.benchmark import Script
from transglot.evaluation.candidate import Candidate
from transglot.evaluation.filling import cpp, java, python
from transglot.languages.running import BuildOptions, Unit

_FILL = {"python": python.fill, "java": java.fill, "cpp": cpp.fill}
_LIBRARIES = {"python": {}, "java": java.LIBRARY, "cpp": cpp.LIBRARY}


def fill(script: Script, code: str) -> Unit:
    return _FILL[script.language](script, Candidate.read(code, script.language))


def build_options(language: str) -> BuildOptions:
    return BuildOptions(library=_LIBRARIES[language])
