"""From safetensors to CTranslate2, without torch."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from evalkit.errors import EvalkitError
from evalkit.models.local.files import chat_template, read_json
from evalkit.types import Json

FAMILIES = ("llama", "qwen2")


def read_config(folder: Path, name: str) -> Json:
    """Refuse whatever this converter would get wrong, rather than make a model that answers nonsense."""
    config = read_json(folder / "config.json")
    heads = config.get("num_attention_heads", 1)
    unsupported = {
        f"it is of the type '{config.get('model_type')}'": config.get("model_type") not in FAMILIES,
        "it is already quantised": config.get("quantization_config"),
        "it has no chat template": not chat_template(folder),
        "of its position scaling": _rope(config).get("rope_type", "default") not in ("default", "llama3"),
        "of its sliding window": config.get("use_sliding_window"),
        "of its activation function": config.get("hidden_act", "silu") != "silu",
        "of its head size": config.get("head_dim") not in (None, config.get("hidden_size", 0) // heads),
    }
    for reason, applies in unsupported.items():
        if applies:
            raise EvalkitError(
                f"The built-in engine can't run {name}, because {reason}. It takes instruction-tuned Llama and Qwen2 "
                "models, such as SmolLM2. Serve any other with Ollama or vLLM."
            )
    return config


def convert(original: Path, target: Path, quantisation: str) -> None:
    config = read_config(original, original.name)
    spec = _empty_spec(config)
    with read_tensors(original) as tensors:
        _fill(spec.decoder, tensors, config)
    spec.config.layer_norm_epsilon = config["rms_norm_eps"]
    save_spec(spec, config["vocab_size"], target, quantisation)


@contextmanager
def read_tensors(folder: Path) -> Iterator[dict[str, Any]]:
    """Asking for a tensor that is not there counts as damage too."""
    import ml_dtypes  # noqa: F401  Importing it teaches numpy bfloat16.
    from safetensors import SafetensorError
    from safetensors.numpy import load_file

    try:
        files = sorted(folder.glob("*.safetensors"))
        yield {name: tensor for file in files for name, tensor in load_file(file).items()}
    except (SafetensorError, KeyError):
        raise EvalkitError("The model's .safetensors weights are damaged or incomplete. Download them again.") from None


def save_spec(spec: Any, vocabulary_size: int, target: Path, quantisation: str) -> None:
    # Tokens are named by their ids, since the model's own tokenizer does all the reading and writing.
    spec.register_vocabulary([str(token) for token in range(vocabulary_size)])
    spec.config.bos_token = spec.config.eos_token = spec.config.unk_token = "0"
    spec.validate()
    spec.optimize(quantization=quantisation)
    spec.save(str(target))


def _rope(config: Json) -> Json:
    rope = {"rope_theta": config.get("rope_theta", 10_000)}
    rope |= config.get("rope_scaling") or config.get("rope_parameters") or {}
    return {"rope_type": rope.get("type", "default"), **rope}


def _empty_spec(config: Json) -> Any:
    from ctranslate2.specs import attention_spec, common_spec, transformer_spec

    rope, heads = _rope(config), config["num_attention_heads"]
    scaled = rope["rope_type"] == "llama3"
    shared_heads = config.get("num_key_value_heads", heads)
    spec = transformer_spec.TransformerDecoderModelSpec.from_config(
        config["num_hidden_layers"],
        heads,
        activation=common_spec.Activation.SWISH,
        ffn_glu=True,
        rms_norm=True,
        rotary_dim=0,
        rotary_interleave=False,
        rotary_base=rope["rope_theta"],
        rotary_scaling_type=attention_spec.RotaryScalingType.Llama3 if scaled else None,
        rotary_scaling_factor=rope["factor"] if scaled else 1,
        original_max_position_embeddings=rope["original_max_position_embeddings"] if scaled else 0,
        num_heads_kv=None if shared_heads == heads else shared_heads,
    )
    for layer in spec.decoder.layer if scaled else ():
        layer.self_attention.rotary_low_freq_factor = float(rope["low_freq_factor"])
        layer.self_attention.rotary_high_freq_factor = float(rope["high_freq_factor"])
    return spec


def _fill(decoder: Any, tensors: dict[str, Any], config: Json) -> None:
    import numpy as np

    def take(*names: str) -> Any:
        return np.concatenate([tensors.pop(name) for name in names]).astype(np.float32)

    def set_linear(linear: Any, *names: str) -> None:
        linear.weight = take(*(f"{name}.weight" for name in names))
        if f"{names[0]}.bias" in tensors:
            linear.bias = take(*(f"{name}.bias" for name in names))

    decoder.scale_embeddings = False
    decoder.embeddings.weight = take("model.embed_tokens.weight")
    decoder.projection.weight = (
        decoder.embeddings.weight.copy() if config.get("tie_word_embeddings") else take("lm_head.weight")
    )
    decoder.layer_norm.gamma = take("model.norm.weight")
    for number, layer in enumerate(decoder.layer):
        prefix = f"model.layers.{number}"
        attention, feed_forward = layer.self_attention, layer.ffn
        attention.layer_norm.gamma = take(f"{prefix}.input_layernorm.weight")
        set_linear(attention.linear[0], *(f"{prefix}.self_attn.{part}_proj" for part in "qkv"))
        set_linear(attention.linear[1], f"{prefix}.self_attn.o_proj")
        feed_forward.layer_norm.gamma = take(f"{prefix}.post_attention_layernorm.weight")
        set_linear(feed_forward.linear_0, f"{prefix}.mlp.gate_proj")
        set_linear(feed_forward.linear_0_noact, f"{prefix}.mlp.up_proj")
        set_linear(feed_forward.linear_1, f"{prefix}.mlp.down_proj")
