"""Functions in, candidate functions out."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transglot.languages import syntax_of
from transglot.neural.annotations import with_inferred_types
from transglot.neural.config import model_folder
from transglot.neural.drafting import search_by_drafts
from transglot.neural.repair import repaired
from transglot.neural.runtime import OnnxNetwork
from transglot.neural.search import Hypothesis, Network, Request, Search
from transglot.neural.vocabulary import Encoded, Vocabulary
from transglot.neural.words import SELF, Word, read_words, write_words
from transglot.syntax import Function, Kind, Syntax, Token
from transglot.syntax.trees import ancestors

_MOST_DRAFTED = 3  # more functions share the cost of a step better in a batch
BATCH_TOKENS = 4000
_PLURALS = {
    "name": "names",
    "text": "strings",
    "char": "characters",
    "int": "integers",
    "real": "real numbers",
}


@dataclass(frozen=True)
class Job:
    function: Function
    source: str
    target: str
    name: str  # in the target
    names: Mapping[str, str] = field(default_factory=dict)  # the file's own names -> theirs in the target


@dataclass(frozen=True)
class Answer:
    candidates: list[str]  # best first; bare and unformatted, and not known to parse
    refusal: str = ""  # why there are none


class Translator:
    def __init__(self, network: Network, vocabulary: Vocabulary) -> None:
        self.network, self.vocabulary = network, vocabulary

    @classmethod
    def load(cls, folder: Path | None = None) -> "Translator":
        folder = model_folder(folder)
        return cls(OnnxNetwork(folder), Vocabulary.load(folder))

    def translate(self, functions: Sequence[str], source: str, target: str, beam: int = 1) -> list[list[str]]:
        """Candidates for each text that holds one function."""
        found = [syntax_of(source).functions(code)[:1] for code in functions]
        jobs = [Job(f, source, target, syntax_of(target).usable_name(f.name)) for one in found for f in one]
        answers = iter(self.answer(jobs, beam))
        return [next(answers).candidates if one else [] for one in found]

    def answer(self, jobs: Sequence[Job], beam: int = 1) -> list[Answer]:
        index = self.vocabulary.languages.index
        encodings = [self._encode(job) for job in jobs]
        refusals = [self._refusal(encoded) for encoded in encodings]
        requests = [
            Request(encoded.ids, index(job.source), index(job.target))
            for job, encoded, refusal in zip(jobs, encodings, refusals, strict=True)
            if not refusal
        ]
        results = iter(self.search(requests, beam))
        return [
            Answer([], refusal) if refusal else self._answer(job, encoded, next(results))
            for job, encoded, refusal in zip(jobs, encodings, refusals, strict=True)
        ]

    def search(self, requests: Sequence[Request], beam: int) -> list[list[Hypothesis]]:
        network = self.network
        if beam == 1 and len(requests) <= _MOST_DRAFTED and isinstance(network, OnnxNetwork):
            return [[search_by_drafts(network, self.vocabulary, request)] for request in requests]
        return Search(network, self.vocabulary, beam, batch_tokens=BATCH_TOKENS)(requests)

    def _encode(self, job: Job) -> Encoded:
        words = source_words(self.vocabulary, syntax_of(job.source), job.function, job.names)
        return self.vocabulary.encode(words)

    def _refusal(self, encoded: Encoded) -> str:
        limit = self.network.config.max_length - 1
        if len(encoded.ids) > limit:
            return f"it has {len(encoded.ids)} tokens, over the model's limit of {limit}"
        if encoded.overflow:
            limit = len(self.vocabulary.slots[encoded.overflow])
            return f"it has more distinct {_PLURALS[encoded.overflow]} than the model's limit of {limit}"
        return ""

    def _answer(self, job: Job, encoded: Encoded, hypotheses: Sequence[Hypothesis]) -> Answer:
        syntax, reading, candidates = syntax_of(job.target), self.vocabulary.reading, []
        tokens = syntax_of(job.source).tokens_of(job.function.outer)
        outer = {
            *job.names.values(),
            *(syntax.usable_name(t.text) for t in tokens if t.kind is not Kind.BOUND),
        }
        for hypothesis in hypotheses:
            if hypothesis.finished:
                words, _ = self.vocabulary.decode(hypothesis.ids, encoded.bindings)
                code = syntax.render(write_words(syntax, _with_target_names(words, job), reading))
                if reading.comments or not reading.placeholders:
                    code = _tidied(syntax, code, job.name)
                code = repaired(syntax, code, outer)
                candidates.append(
                    code if code.startswith(syntax.function_prefix) else syntax.function_prefix + code
                )
        refusal = "" if candidates else "the model's answer ran past its length limit"
        return Answer(list(dict.fromkeys(candidates)), refusal)


def source_words(
    vocabulary: Vocabulary, syntax: Syntax, function: Function, defined: Collection[str] = ()
) -> list[Word]:
    """A function as the model is shown it. `defined` are the names that its file declares."""
    reading, own_name_at = vocabulary.reading, function.name_node.start_byte
    tokens = syntax.without_comments(syntax.tokens_of(function.outer, reading.normalise))
    shadowing = _shadowing(syntax, function, tokens) if syntax.name == "cpp" else set()
    tokens = _locals_set_apart(tokens, own_name_at, shadowing)
    if vocabulary.file.annotates and syntax.name == "python":
        tokens = with_inferred_types(function, tokens)
    return read_words(syntax, tokens, reading, own_name_at, defined)


def _shadowing(syntax: Syntax, function: Function, tokens: Sequence[Token]) -> set[int]:
    """Where a local is declared in the scope of another of its name, which only C++ lets blocks do."""
    ends: dict[str, int] = {}  # of the scope of each name's outermost variable so far
    found = set()
    declared = (each for each in tokens if each.kind is Kind.BOUND and each.start == each.declared_at)
    for token in (each for each in declared if each.start != function.name_node.start_byte):
        if token.start < ends.get(token.text, 0):
            found.add(token.start)
        elif name := function.node.descendant_for_byte_range(token.start, token.start + 1):
            scopes = (each.end_byte for each in ancestors(name) if each.type in syntax.scope_types)
            ends[token.text] = next(scopes, 0)
    return found


def _locals_set_apart(tokens: Sequence[Token], own_name_at: int, shadowing: set[int]) -> list[Token]:
    """Java lets `int gcd = gcd(a, b)` mean two things, and the others do not."""
    outer = {token.text for token in tokens if token.kind is Kind.FREE}
    own = Counter(token.text for token in tokens if token.declared_at == own_name_at)
    outer |= {name for name, count in own.items() if count > 1}
    taken = {token.text for token in tokens}
    return [
        token._replace(text=_unused(token.text, taken))
        if token.kind is Kind.BOUND
        and token.declared_at != own_name_at
        and (token.text in outer or token.declared_at in shadowing)
        else token
        for token in tokens
    ]


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _with_target_names(words: Sequence[Word], job: Job) -> list[Word]:
    """Rename what the target reserves, and locals that would hide something the function calls."""
    syntax = syntax_of(job.target)
    called = {
        w.text
        for before, w in zip([SELF, *words], words, strict=False)
        if w.category == "code" and before.text != "."
    }
    taken = called | {word.text for word in words if word.category == "name"}
    names = {**job.names, SELF.text: job.name}
    for word in words:
        if word.category == "name" and word.text not in names:
            usable = syntax.usable_name(word.text)
            names[word.text] = _unused(usable, taken) if usable != word.text or usable in called else usable
            taken.add(names[word.text])
    return [Word("name", names[word.text]) if word.category == "name" else word for word in words]


def _tidied(syntax: Syntax, code: str, name: str) -> str:
    """For models that write comments or spell names: drop comments, and set the function's name."""
    functions = syntax.functions(code)
    if len(functions) != 1 or functions[0].outer.has_error:
        return code
    tokens, own_name_at = syntax.without_comments(syntax.tokens(code)), functions[0].name_node.start_byte
    return syntax.render([name if token.declared_at == own_name_at else token.text for token in tokens])
