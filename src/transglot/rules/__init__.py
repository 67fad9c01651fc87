"""The rule engine: a small compiler that is exact on what it knows, and refuses the rest."""

from transglot.ir.nodes import Caution, Role
from transglot.rules.engine import Output, Piece, Request, translate

__all__ = ["Caution", "Output", "Piece", "Request", "Role", "translate"]
