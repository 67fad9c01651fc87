"""Writing a model folder, and reading one back into PyTorch."""

import hashlib
from pathlib import Path

import msgspec
import safetensors.torch

from transglot.neural import config as files
from transglot.neural.config import FORMAT_VERSION, Manifest, as_json, read_manifest
from transglot.neural.vocabulary import Vocabulary
from transglot.training.network.transformer import Transformer


def write_model(folder: Path, model: Transformer, vocabulary: Vocabulary) -> None:
    contents = {
        files.WEIGHTS_FILE: safetensors.torch.save(model.state_dict()),
        files.VOCABULARY_FILE: msgspec.json.encode(vocabulary.file),
    }
    digests = {name: hashlib.sha256(data).hexdigest() for name, data in contents.items()}
    contents[files.CONFIG_FILE] = as_json(Manifest(FORMAT_VERSION, model.config, digests))
    for name, data in contents.items():
        (folder / name).write_bytes(data)


def load_model(folder: Path) -> tuple[Transformer, Vocabulary]:
    config, vocabulary = read_manifest(folder).model, Vocabulary.load(folder)
    model = Transformer(config, vocabulary.size, len(vocabulary.languages))
    model.load_state_dict(safetensors.torch.load_file(folder / files.WEIGHTS_FILE))
    return model.eval(), vocabulary
