"""A class whose base is another library's keeps the methods that need nothing of that base."""

from transglot.ir import nodes as n
from transglot.ir.classes import by_home, member_function
from transglot.ir.refusal import Refusal


def report_unknown_bases(module: n.Module) -> None:
    """An object that would lack its base's state cannot be made, so it never behaves wrongly."""
    members = by_home(module.functions)
    for home in (each for each in module.classes if not each.refusal):
        for name, place, is_interface in home.unknown_bases:
            refusal = Refusal(f"what `{home.name}` inherits from `{name}`, which is unknown", place)
            module.functions.append(
                n.Function("", place, role=n.Role.SILENT, home=home, refusal=refusal, last_line=place.line)
            )
            if not is_interface:
                _refuse_constructors(module, home, members[home], name)


def _refuse_constructors(module: n.Module, home: n.Class, members: list[n.Function], base: str) -> None:
    constructors = [each for each in members if each.is_constructor]
    if not constructors:
        constructors.append(made := member_function(home, home.name, home.place, "new"))
        made.is_implicit, made.last_line = True, home.place.line
        module.functions.append(made)
    for each in constructors:
        each.refusal = Refusal(f"a constructor of a class that extends `{base}`", each.place)
