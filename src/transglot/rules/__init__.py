"""The rule engine: exact on what it knows, and it refuses the rest."""

from transglot.ir.nodes import Caution, File, Role
from transglot.rules.engine import Outcome, Output, Request, numbered, translate

__all__ = ["Caution", "File", "Outcome", "Output", "Request", "Role", "numbered", "translate"]
