"""Getting a stage its pairs, with all processes at work."""

from collections.abc import Callable, Sequence
from pathlib import Path

from accelerate import Accelerator
from rich.progress import Progress as Bars

from transglot.diagnostics import TransglotError
from transglot.neural.translator import Translator
from transglot.training.corpus.store import Corpus
from transglot.training.pairs.encoding import Pairs
from transglot.training.pairs.making import PairMaker, Tried, read_chunk
from transglot.training.pairs.verifying import require_toolchains
from transglot.training.recipe import Recipe, Stage

_FOLDER = "pairs"


class PairSupply:
    def __init__(self, recipe: Recipe, corpus: Corpus, run: Path, accelerator: Accelerator) -> None:
        self.pairs = Pairs(corpus.vocabulary, recipe.model.max_length - 1)
        self._corpus, self._accelerator = corpus, accelerator
        self._maker = PairMaker(
            corpus, run / _FOLDER, recipe.seed, accelerator.process_index, accelerator.num_processes
        )
        self._tried: list[Tried] = []
        self._served: set[str] = set()

    def obstacle(self, stage: Stage) -> str:
        """Why this process can make no pairs, or "" if it can."""
        if not all(map(self._corpus.has_texts, stage.languages)):
            return f"{self._corpus.folder} lacks the functions' code; build it again"
        try:
            require_toolchains(stage.languages)
        except TransglotError as error:
            return str(error)
        return ""

    def serve(
        self, stages: Sequence[Stage], translator: Translator, bars: Bars, say: Callable[[str], None]
    ) -> None:
        """Add the pairs of those of `stages` that have not had their turn."""
        for stage in stages:
            if not stage.pairs or stage.name in self._served:
                continue
            self._served.add(stage.name)
            has_code = all(map(self._corpus.has_texts, stage.languages))
            chunks = self._maker.chunks(stage, stage.pairs, self._tried) if has_code else {}
            bar = bars.add_task(f"{stage.name}, making pairs", total=len(chunks))
            if not self.obstacle(stage):
                for done in self._maker.make(chunks, stage.pairs, translator):
                    bars.update(bar, completed=done)
            bars.remove_task(bar)
            self._accelerator.wait_for_everyone()
            tried = [each for path in chunks if path.exists() for each in read_chunk(path)]
            for each in tried:
                self.pairs.add(each)
            self._tried += tried
            verified = sum(result.status == "verified" for each in tried for result in each.results.values())
            total = sum(map(len, self.pairs.training.values()))
            say(f"{stage.name}: {verified:,} translations verified, which makes {total:,} pairs in all")
