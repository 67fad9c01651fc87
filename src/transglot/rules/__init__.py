"""The rule engine: exact on what it knows, and it refuses the rest."""

from transglot.ir.nodes import Caution, File, Role
from transglot.rules.engine import Outcome, Output, Request, idle_cautions, numbered, translate

__all__ = [
    "Caution",
    "File",
    "Outcome",
    "Output",
    "Request",
    "Role",
    "idle_cautions",
    "numbered",
    "translate",
]
