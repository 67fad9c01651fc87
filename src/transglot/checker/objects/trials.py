"""Finding by trial the types with which methods and constructors run, where their source declares none."""

from collections.abc import Sequence

from transglot.checker.objects.cast import Cast, Move, holds_object
from transglot.checker.objects.scripts import Script
from transglot.checker.objects.stage import Stage
from transglot.checker.objects.writing import ScriptWriter
from transglot.checker.pairing import Pairing
from transglot.checker.scheduling import Task, gather
from transglot.checker.source import Trial, Types, best_guess, likeliest
from transglot.languages.harness import Harness
from transglot.languages.outline import Entry
from transglot.languages.wire import End

_SCRIPTS, _MOST_GUESSES = 10, 8


def try_method_types(pairing: Pairing, file: Harness, entries: Sequence[Entry]) -> Task[dict[Entry, Types]]:
    """`pairing` pairs the file with itself. Constructors come first, since every method needs one."""
    stage = Stage(Cast(pairing, entries), file, None)
    yield from stage.prepare()
    moves = {entry: move for entry in entries if not stage.obstacle and (move := stage.cast.moves.get(entry))}
    for are_makers in (True, False):
        group = [move for move in moves.values() if bool(move.makes) == are_makers]
        for move, found in zip(group, (yield from gather(_best(stage, move) for move in group)), strict=True):
            move.types = found
    return {entry: move.types[move.entry.has_receiver :] for entry, move in moves.items()}


def _best(stage: Stage, move: Move) -> Task[Types]:
    choices = [
        [settled]
        if holds_object(settled)
        else [each for each in parameter.guesses if not holds_object(each)] or [settled]
        for parameter, settled in zip(move.entry.parameters, move.types, strict=True)
    ]
    guesses = likeliest(choices)[:_MOST_GUESSES]
    # A field's type may show only together with a like argument of a method.
    plans = [(guess, in_step) for guess in guesses for in_step in (False, True)[: 1 + bool(move.makes)]]
    scripts = [script for guess, in_step in plans for script in _scripts(stage.cast, move, guess, in_step)]
    runs = yield from stage.run_source(scripts)
    trials: dict[Types, Trial] = {}
    for number, (guess, _) in enumerate(plans):
        own = [
            run
            for run in runs[number * _SCRIPTS :][:_SCRIPTS]
            if any(step.move is move for step in run.script)
        ]
        steps = [
            (step, outcome) for run in own for step, outcome in zip(run.script, run.outcomes, strict=True)
        ]
        returned = [outcome for step, outcome in steps if step.move is move and outcome.end is End.RETURNED]
        errors = sum(outcome.error_name in stage.source.type_errors for _, outcome in steps)
        trial = Trial(len(returned), errors, len({probe for outcome in returned for probe in outcome.probes}))
        trials[guess] = min(trials.get(guess, trial), trial, key=lambda each: each.type_errors)
    return best_guess(trials)


def _scripts(cast: Cast, move: Move, guess: Types, in_step: bool) -> list[Script]:
    settled = {each: each.types for each in cast.moves.values()}
    for other in settled if in_step else ():
        pairs = zip(other.entry.parameters, other.types, strict=True)
        other.types = tuple(next((each for each in guess if each in one.guesses), own) for one, own in pairs)
    move.types = guess
    writer = ScriptWriter(cast)
    scripts = [writer.script(move) for _ in range(_SCRIPTS)]
    for each, types in settled.items():
        each.types = types
    return scripts
