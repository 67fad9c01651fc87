"""Analyses of the IR, and rewritings that keep its meaning. Each target lists the ones that it needs."""

from collections.abc import Callable

from transglot.ir.nodes import Function, Module
from transglot.ir.refusal import as_refusal


def for_each_function(module: Module, *steps: Callable[[Function], None]) -> None:
    """A refusal costs only the function that it is about."""
    for function in module.accepted():
        try:
            for step in steps:
                step(function)
        except Exception as error:
            (function.owner or function).refusal = as_refusal(error).at(function.place)
