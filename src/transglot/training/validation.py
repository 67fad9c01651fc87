"""Periodic scores: losses on held-out functions, which need no parallel code, and BLEU on a benchmark."""

import numpy as np
import torch

from transglot.evaluation.benchmark import Benchmark
from transglot.evaluation.metrics import text_scores
from transglot.neural.search import Search
from transglot.neural.translator import Translator
from transglot.training.corpus.store import Corpus
from transglot.training.examples import ExampleMaker
from transglot.training.objectives import Objectives
from transglot.training.pairs.encoding import Pairs
from transglot.training.recipe import Stage
from transglot.training.schedule import Task

_FUNCTIONS = 32  # of each language, or each direction


@torch.no_grad()
def validate(
    objectives: Objectives, maker: ExampleMaker, corpus: Corpus, stage: Stage, pairs: Pairs
) -> dict[str, float]:
    """The loss of each of the stage's objectives, by language and pivot."""
    names, tasks = corpus.vocabulary.languages, []
    languages = sorted({names.index(name) for name in stage.languages})
    for language in languages:
        sequences = corpus.sequences(names[language], "validation")
        rows = np.flatnonzero(sequences.lengths() <= stage.max_tokens)[:_FUNCTIONS]
        for objective in sorted(set(stage.objectives) - {"translation"}) if len(rows) else ():
            others = [other for other in languages if other != language]
            pivots = others if objective == "back_translation" else [language]
            tasks += [Task(objective, language, pivot, sequences, rows, (0,)) for pivot in pivots]
    for direction, held_out in sorted(pairs.held_out.items()) if "translation" in stage.objectives else ():
        if forward := [pair for pair in held_out if pair.is_forward][:_FUNCTIONS]:
            tasks.append(Task.of_pairs(direction, forward, (0,)))
    scores = {}
    for examples in maker(tasks):
        task = examples.task
        via = f"_via_{names[task.pivot]}" if task.pivot != task.language else ""
        loss = objectives(examples, maker.search.with_graph, False)[task.objective]
        scores[f"{task.objective}/{names[task.language]}{via}"] = float(loss)
    return scores


def benchmark_bleu(search: Search, benchmark: Benchmark) -> dict[str, float]:
    translator, scores = Translator(search.network, search.vocabulary), {}
    for source, target in benchmark.directions():
        functions, references = benchmark.parallel_functions(source, target, _FUNCTIONS)
        answers = [next(iter(found), "") for found in translator.translate(functions, source, target)]
        scores[f"bleu/{source}_to_{target}"] = text_scores(answers, references, target).bleu
    return scores
