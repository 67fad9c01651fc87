"""The model's peer in `speed.py`: CTranslate2 in int8, on a plain Transformer of the same size.

It runs in the peers' environment. Standard input has the model's settings and the work, and standard output
gets the seconds. Its weights are random, so each output is forced to the length of ours.
"""

import json
import sys
import tempfile
import time

import ctranslate2
import numpy as np
from ctranslate2.specs import TransformerSpec
from ctranslate2.specs.common_spec import EmbeddingsSpec, LayerNormSpec, LinearSpec
from ctranslate2.specs.model_spec import visit_spec


def save_model(folder: str, config: dict[str, int], words: list[str]) -> None:
    width, wide, random = config["width"], config["feedforward"], np.random.default_rng(0)
    spec = TransformerSpec.from_config((config["encoder_layers"], config["decoder_layers"]), config["heads"])

    def fill(layer: LinearSpec | EmbeddingsSpec, outputs: int, inputs: int = width) -> None:
        layer.weight = random.normal(0, 0.05, (outputs, inputs)).astype(np.float32)

    def fill_norm(layer: object, *_: object) -> None:
        if isinstance(layer, LayerNormSpec):
            layer.gamma, layer.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    visit_spec(spec, fill_norm)
    for layer in (*spec.encoder.embeddings, spec.decoder.embeddings, spec.decoder.projection):
        fill(layer, len(words))
    for layer in (*spec.encoder.layer, *spec.decoder.layer):
        crossing = layer.attention.linear if hasattr(layer, "attention") else []
        for linear, times in zip([*layer.self_attention.linear, *crossing], (3, 1, 1, 2, 1), strict=False):
            fill(linear, times * width)
        fill(layer.ffn.linear_0, wide)
        fill(layer.ffn.linear_1, width, wide)
    spec.register_source_vocabulary(words)
    spec.register_target_vocabulary(words)
    spec.validate()
    spec.optimize("int8")
    spec.save(folder)


def main() -> None:
    task = json.load(sys.stdin)
    words = ["<unk>", "<s>", "</s>", *map(str, range(3, task["words"]))]
    with tempfile.TemporaryDirectory() as folder:
        save_model(folder, task["config"], words)
        translator = ctranslate2.Translator(folder, compute_type="int8", intra_threads=task["threads"])
    for batches in (task["batches"][:1], task["batches"]):  # The first round warms up.
        start, used = time.perf_counter(), time.process_time()
        for sources, length in batches:
            translator.translate_batch(
                [[words[each] for each in source] for source in sources],
                beam_size=task["beam"], num_hypotheses=task["beam"],
                min_decoding_length=length, max_decoding_length=length,
            )  # fmt: skip
    print(time.perf_counter() - start, time.process_time() - used)


if __name__ == "__main__":
    main()
