"""The settings that a model carries with it, and the files of a model folder."""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec
from msgspec import Meta, Struct

from transglot.diagnostics import SourceError

FORMAT_VERSION = 2
"""Version 1 also held ONNX graphs, which are now made when a model is loaded."""
SHIPPED_MODEL = Path(__file__).with_name("model")
CONFIG_FILE, VOCABULARY_FILE, WEIGHTS_FILE = "config.json", "vocabulary.json", "weights.safetensors"
ROTARY_BASE, MASKED = 2000.0, -1e4

Positive = Annotated[int, Meta(gt=0)]
Index = Annotated[int, Meta(ge=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
T = TypeVar("T")


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt setting is an error, never a silent default."""


class GraphConfig(Settings, frozen=True):
    layers: Positive = 6
    heads: Positive = 1
    head_size: Positive = 64
    threshold: Positive = 10  # sigma: tokens closer than this in the tree attend to each other
    biased_heads: Positive = 1  # the first so many heads of a biased layer
    biased_layers: tuple[Index, ...] = (0,)


class ModelConfig(Settings, frozen=True):
    width: Positive = 1024
    heads: Positive = 8
    head_size: Positive = 64
    feedforward: Positive = 4096
    encoder_layers: Positive = 6
    decoder_layers: Positive = 6
    max_length: Positive = 512
    dropout: Share = 0.1
    positions: Literal["learned", "rotary"] = "learned"
    encoder_language: bool = True  # tell the encoder its input's language, as the decoder always is told
    first_use: bool = False  # mark each token's first occurrence in the source
    nesting: bool = False  # give each token its depth in blocks and, in the decoder, in brackets
    alignment_slopes: tuple[float, ...] = ()  # by head: how strongly cross-attention follows alignment.py
    graph: GraphConfig | None = None

    def __post_init__(self) -> None:
        if len(self.alignment_slopes) > self.heads or (self.graph and self.graph.biased_heads > self.heads):
            raise ValueError(f"more heads are biased than the {self.heads} that exist")
        if self.graph and any(layer >= self.encoder_layers for layer in self.graph.biased_layers):
            raise ValueError(f"biased_layers count from 0 and must be below {self.encoder_layers}")
        if self.positions == "rotary" and self.head_size % 2:
            raise ValueError("rotary positions need an even head_size")

    @property
    def slopes(self) -> list[float]:
        """One for each head."""
        return [*self.alignment_slopes, *[0.0] * (self.heads - len(self.alignment_slopes))]


class Manifest(Struct, frozen=True):
    format_version: int
    model: ModelConfig
    digests: dict[str, str]  # SHA-256 of each other file in the folder


class _Versioned(Struct):
    format_version: int


def read_versioned(path: Path, shape: type[T], version: int) -> T:
    """Read a JSON file that states its `format_version`, which may be any up to `version`."""
    try:
        data = path.read_bytes()
        found = msgspec.json.decode(data, type=_Versioned).format_version
        if not 1 <= found <= version:
            raise SourceError(
                f"has format {found}, but this transglot reads {version}; upgrade it", str(path)
            )
        return msgspec.json.decode(data, type=shape)
    except OSError as error:
        raise SourceError(error.strerror or "cannot be read", str(path)) from None
    except msgspec.DecodeError as error:
        raise SourceError(f"is damaged: {error}", str(path)) from None


def read_manifest(folder: Path) -> Manifest:
    """Read a model folder's settings, and make sure that its other files are the ones written with them."""
    manifest = read_versioned(folder / CONFIG_FILE, Manifest, FORMAT_VERSION)
    for name in (VOCABULARY_FILE, WEIGHTS_FILE):
        require_digest(folder / name, manifest.digests.get(name))
    return manifest


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def require_digest(path: Path, digest: str | None) -> None:
    if not path.is_file():
        raise SourceError("is missing", str(path))
    if digest_of(path) != digest:
        raise SourceError("is damaged: its checksum is not the one recorded for it", str(path))


def as_json(value: object) -> bytes:
    return msgspec.json.format(msgspec.json.encode(value), indent=1) + b"\n"


def model_folder(given: Path | None) -> Path:
    """The word "shipped" names the model in the package, unless a folder has that name."""
    return SHIPPED_MODEL if given is None or (str(given) == "shipped" and not given.exists()) else given
