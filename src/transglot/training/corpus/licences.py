"""Telling a file's licence, from its own header or from the nearest licence file above it."""

import re
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path

PERMISSIVE = (
    "MIT",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "ISC",
    "BSL-1.0",
    "Zlib",
    "Unlicense",
    "CC0-1.0",
)
UNRECOGNISED = "unrecognised"

_HEADER_LENGTH = 4000
_SPDX = re.compile(r"SPDX-License-Identifier:\s*([\w.+() -]*[\w+)])")
_LICENCE_FILE = re.compile(r"(licen[cs]e|copying|unlicense)\b", re.I)
# In order: a text that names a copyleft licence anywhere is not taken for a permissive one.
_PHRASES = {
    "AGPL": "gnu affero general public license",
    "LGPL": "gnu (lesser|library) general public license",
    "GPL": "gnu general public license",
    "MPL-2.0": "mozilla public license",
    "Apache-2.0": "apache license version 2 0",
    "BSL-1.0": "boost software license",
    "MIT": "permission is hereby granted free of charge",
    "BSD-4-Clause": "all advertising materials mentioning",
    "BSD-3-Clause": "redistribution and use in source and binary forms.*endorse or promote",
    "BSD-2-Clause": "redistribution and use in source and binary forms",
    "ISC": "distribute this software for any purpose with or without fee is hereby granted",
    "Zlib": "altered source versions must be plainly marked",
    "Unlicense": "free and unencumbered software released into the public domain",
    "CC0-1.0": "cc0 1 0 universal",
}


def licence_of_text(text: str) -> str | None:
    header = text[:_HEADER_LENGTH]
    if stated := _SPDX.search(header):
        return stated[1]
    words = " ".join(re.findall(r"[a-z\d]+", header.lower()))
    return next((name for name, phrase in _PHRASES.items() if re.search(phrase, words)), None)


def licence_of_file(path: Path, top: Path) -> str | None:
    """The licence of the nearest folder that has one, looking no higher than `top`."""
    folders = (top / parent for parent in path.relative_to(top).parents)
    return next(filter(None, map(_licence_of_folder, folders)), None)


@lru_cache(maxsize=4096)
def _licence_of_folder(folder: Path) -> str | None:
    files = sorted(p for p in folder.iterdir() if _LICENCE_FILE.match(p.name) and p.is_file())
    names = [licence_of_text(file.read_text("utf-8", errors="replace")) or UNRECOGNISED for file in files]
    return " AND ".join(names) or None


def is_allowed(licence: str | None, allowed: Collection[str]) -> bool:
    """Whether an SPDX expression is within `allowed`, in which "permissive" stands for all of PERMISSIVE."""
    names = {name.lower() for given in allowed for name in (PERMISSIVE if given == "permissive" else [given])}
    terms = re.sub(r"[()]", "", licence or UNRECOGNISED).lower().split(" and ")
    return all(names & set(term.split(" or ")) for term in terms)
