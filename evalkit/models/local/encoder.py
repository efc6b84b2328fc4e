"""A BERT sentence encoder on CTranslate2, without torch: texts in, vectors of their meaning out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalkit.errors import EvalkitError
from evalkit.models.local.convert import read_tensors, save_spec
from evalkit.models.local.files import ModelKind, read_json
from evalkit.models.local.weights import ENGINE_FOLDER, weights_of
from evalkit.wording import well_formed

Vectors = NDArray[np.float32]
"""A row of length 1 for each text."""

_MOST_TOKENS = 128
"""As the encoders were trained. What a case is about shows well before that."""
_BATCH = 32


class SentenceEncoder:
    def __init__(self, source: str | Path) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        folder = weights_of(source, _ENCODER).folder
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        self._encoder = ctranslate2.Encoder(str(folder / ENGINE_FOLDER))

    def encode(self, texts: Sequence[str]) -> Vectors:
        """The same vectors for the same texts, in whatever order they come."""
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        found: dict[str, Vectors] = {}
        for start in range(0, len(distinct), _BATCH):
            batch = distinct[start : start + _BATCH]
            readable = [well_formed(text[: 20 * _MOST_TOKENS]) for text in batch]
            ids = [encoding.ids for encoding in self._tokenizer.encode_batch(readable)]
            states = np.array(self._encoder.forward_batch(ids).last_hidden_state)
            found |= {text: state[: len(row)].mean(axis=0) for text, state, row in zip(batch, states, ids, strict=True)}
        return unit_length(np.array([found[text] for text in texts], dtype=np.float32))


def unit_length(rows: Vectors) -> Vectors:
    scaled: Vectors = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    return scaled


def _check(folder: Path, name: str) -> None:
    config = read_json(folder / "config.json")
    usual = {"hidden_act": "gelu", "position_embedding_type": "absolute"}
    if config.get("model_type") != "bert" or any(config.get(key, value) != value for key, value in usual.items()):
        raise EvalkitError(f"{name} is not a BERT sentence encoder, such as sentence-transformers/all-MiniLM-L6-v2.")


def _convert(original: Path, target: Path, quantisation: str) -> None:
    from ctranslate2.specs import common_spec, transformer_spec

    _check(original, original.name)
    config = read_json(original / "config.json")
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    with read_tensors(original) as tensors:
        _fill(encoder, {name.removeprefix("bert."): tensor for name, tensor in tensors.items()})
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    save_spec(spec, config["vocab_size"], target, quantisation)


def _fill(encoder: Any, tensors: dict[str, Vectors]) -> None:
    def take(part: str, *names: str) -> Vectors:
        return np.concatenate([tensors.pop(f"{name}.{part}") for name in names]).astype(np.float32)

    def set_linear(linear: Any, *names: str) -> None:
        linear.weight, linear.bias = take("weight", *names), take("bias", *names)

    def set_norm(norm: Any, name: str) -> None:
        norm.gamma, norm.beta = take("weight", f"{name}.LayerNorm"), take("bias", f"{name}.LayerNorm")

    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = take("weight", "embeddings.word_embeddings")
    encoder.embeddings[1].weight = take("weight", "embeddings.token_type_embeddings")
    encoder.position_encodings.encodings = take("weight", "embeddings.position_embeddings")
    set_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        at, attention = f"encoder.layer.{number}", layer.self_attention
        set_linear(attention.linear[0], *(f"{at}.attention.self.{part}" for part in ("query", "key", "value")))
        set_linear(attention.linear[1], f"{at}.attention.output.dense")
        set_norm(attention.layer_norm, f"{at}.attention.output")
        set_linear(layer.ffn.linear_0, f"{at}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{at}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{at}.output")


ENCODER_VARIABLE = "EVALKIT_ENCODER"
_ENCODER = ModelKind(
    _check,
    _convert,
    without_the_hub="Where the hub is blocked, download its files on another computer and set "
    f"{ENCODER_VARIABLE} to that folder, or set HF_ENDPOINT to a mirror.",
)
