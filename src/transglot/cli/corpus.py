"""`transglot corpus`"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from transglot.cli.console import needing_train_extra, progress_bars, say
from transglot.diagnostics import UsageError


def command(
    inputs: Annotated[
        list[Path], Argument(help="Source files, folders, tar archives, .jsonl or .jsonl.gz files.")
    ],
    output: Annotated[Path, Option("--output", "-o", help="The folder to write.")],
    language: Annotated[str | None, Option(help="Of records that name none.")] = None,
    exclude: Annotated[
        list[Path] | None, Option(help="Leave out all that is near this evaluation set.")
    ] = None,
    licence: Annotated[list[str] | None, Option(help="Keep only this SPDX id, or 'permissive'.")] = None,
    keep_aside: Annotated[
        bool, Option(help="Hold back a tenth of function records, a third of programs.")
    ] = True,
    near: Annotated[float, Option(min=0.5, max=1, help="Similarity at which code is a duplicate.")] = 0.9,
    comments: Annotated[bool, Option(help="Keep comments and docstrings.")] = False,
    placeholders: Annotated[bool, Option(help="Replace rare names and literals by placeholders.")] = True,
    normalise: Annotated[bool, Option(help="Drop differences of style, and share spellings.")] = True,
    pieces: Annotated[int, Option(min=256, help="Size of the byte-pair vocabulary.")] = 800,
    common_names: Annotated[int, Option(min=0, help="So many frequent names get no placeholder.")] = 96,
    vocabulary_from: Annotated[list[str] | None, Option(help="Learn words from this language only.")] = None,
    like: Annotated[Path | None, Option(help="Use the vocabulary of this model, or of 'shipped'.")] = None,
    force: Annotated[bool, Option("--force", help="Replace an existing corpus.")] = False,
) -> None:
    """Build a training corpus from monolingual code."""
    with needing_train_extra("corpus"):
        from transglot.training.corpus.build import CorpusSettings, build_corpus
    from transglot.languages import NAMES, require_language
    from transglot.neural.config import model_folder
    from transglot.neural.words import Reading
    from transglot.training.corpus.store import INDEX_FILE, SUFFIXES

    if output.exists() and (output.is_file() or any(output.iterdir())):
        ours = output.is_dir() and all(p.suffix in SUFFIXES for p in output.iterdir())
        if not (ours and (output / INDEX_FILE).exists()):
            raise UsageError(f"{output}: holds something other than a corpus; choose another folder")
        if not force:
            raise UsageError(f"{output}: a corpus is already there; pass --force to replace it")
    settings = CorpusSettings(
        reading=Reading(placeholders, normalise, comments),
        language=language and require_language(language),
        pieces=pieces,
        common_names=common_names,
        vocabulary_languages=[require_language(name) for name in vocabulary_from or NAMES],
        like=like and model_folder(like),
        near_threshold=near,
        licences=licence or (),
        exclude=exclude or (),
        keep_aside=keep_aside,
    )
    with progress_bars() as progress:
        index = build_corpus(
            inputs, output, settings, say, lambda d: progress.track(d, description="Reading")
        )
    for name, parts in index.sizes.items():
        say(
            f"{name}: "
            + ", ".join(f"{s.sequences:,} {part} ({s.tokens:,} tokens)" for part, s in parts.items())
        )
    for reason, count in index.left_out.items():
        say(f"left out, {reason}: {count:,}")
