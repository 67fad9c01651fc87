"""Learning one vocabulary for all languages from counts of words."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence

from tokenizers import models, pre_tokenizers, trainers

from transglot.languages import NAMES
from transglot.neural.brackets import PAIRS
from transglot.neural.vocabulary import FORMAT_VERSION, VocabularyFile, new_tokenizer, spelled
from transglot.neural.words import SELF, SUFFIXES, Category, Reading, Word

_SLOTS: dict[Category, int] = {"name": 40, "text": 32, "char": 24, "int": 24, "real": 8}
_COMMON_LITERAL_SHARE = 0.004
_LIBRARY_MEMBER_SHARE = 0.0004
_MOST_REPEATS = 1000  # enough to rank the merges; feeding in every keyword would only take time


class Lexicon:
    def __init__(self) -> None:
        self._sequences = 0
        self._holding: Counter[Word] = Counter()  # in how many sequences each word occurs

    def count(self, words: Sequence[Word]) -> None:
        self._sequences += 1
        self._holding.update(set(words))

    def learn(self, reading: Reading, pieces: int, common_names: int) -> VocabularyFile:
        ranked = sorted(self._holding, key=lambda word: (-self._holding[word], word))
        names = [word for word in ranked if word.category == "name" and word != SELF][:common_names]
        literals = self._frequent(ranked, ("text", "char", "int", "real"), _COMMON_LITERAL_SHARE)
        members = self._frequent(ranked, ("member",), _LIBRARY_MEMBER_SHARE)
        spelt = [word for word in ranked if word.category == "code" and word not in SUFFIXES] + members
        tokenizer = new_tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(
            vocab_size=pieces,
            min_frequency=2,
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(self._repeated(spelt), trainer)
        bpe = json.loads(tokenizer.to_str())["model"]
        return VocabularyFile(
            format_version=FORMAT_VERSION,
            languages=NAMES,
            reading=reading,
            whole_words=[SELF, *SUFFIXES, *names, *literals] if reading.placeholders else [],
            members=sorted(word.text for word in members),
            slots=_SLOTS if reading.placeholders else {},
            pieces=sorted(bpe["vocab"], key=bpe["vocab"].get),
            merges=[(left, right) for left, right in bpe["merges"]],
            counts={},
        )

    def _frequent(self, ranked: Sequence[Word], categories: Sequence[Category], share: float) -> list[Word]:
        least = max(2, share * self._sequences)
        return [word for word in ranked if word.category in categories and self._holding[word] >= least]

    def _repeated(self, words: Sequence[Word]) -> Iterator[str]:
        for word in words:
            yield from [spelled(word.text)] * min(self._holding[word], _MOST_REPEATS)
        # Brackets must be whole pieces, also those that a small corpus lacks.
        yield from (
            spelled(text) for pair in PAIRS * 2 for text in pair if self._holding[Word("code", text)] < 2
        )
