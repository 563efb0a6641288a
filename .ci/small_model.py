# /// script
# requires-python = ">=3.11"
# dependencies = ["gguf>=0.17", "huggingface-hub", "numpy", "safetensors", "sentencepiece"]
# ///
"""Downloads a small chat model, and converts it to GGUF for the tests' llama.cpp server.

Usage: uv run --script .ci/small_model.py FILE.gguf

llama.cpp's own converter needs PyTorch, which is many times the size of this model.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
import safetensors
from huggingface_hub import snapshot_download

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
#: GGUF's keys, by their names in config.json.
KEYS = {
    "hidden_size": gguf.Keys.LLM.EMBEDDING_LENGTH,
    "intermediate_size": gguf.Keys.LLM.FEED_FORWARD_LENGTH,
    "max_position_embeddings": gguf.Keys.LLM.CONTEXT_LENGTH,
    "num_attention_heads": gguf.Keys.Attention.HEAD_COUNT,
    "num_hidden_layers": gguf.Keys.LLM.BLOCK_COUNT,
    "num_key_value_heads": gguf.Keys.Attention.HEAD_COUNT_KV,
}
#: The tensors that rotary embeddings apply to, and where config.json counts their heads.
ROTATED = {"attn_q": "num_attention_heads", "attn_k": "num_key_value_heads"}


def tensors(folder, config):
    """Each tensor under llama.cpp's name and in its layout. The file holds bfloat16."""
    renaming = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source, raw in sorted(safetensors.deserialize((folder / "model.safetensors").read_bytes())):
        name = renaming[source.removesuffix(".weight")]
        data = numpy.frombuffer(raw["data"], numpy.uint8)
        values = gguf.dequantize(data, gguf.GGMLQuantizationType.BF16).reshape(raw["shape"])
        if heads := ROTATED.get(name.rpartition(".")[2]):
            # Interleave the first and the second half of each head's rows.
            halves = values.reshape(config[heads], 2, -1, config["hidden_size"])
            values = numpy.stack([halves[:, 0], halves[:, 1]], axis=2).reshape(raw["shape"])
        yield f"{name}.weight", values.astype("float16") if values.ndim > 1 else values


def add_vocabulary(writer, folder):
    tokenizer = json.loads((folder / "tokenizer.json").read_text("utf-8"))
    by_id = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    types = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        types[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(types)
    writer.add_add_bos_token(False)
    # The merges, the special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def convert(folder, target):
    config = json.loads((folder / "config.json").read_text("utf-8"))
    writer = gguf.GGUFWriter(target, arch="llama")
    for name, key in KEYS.items():
        writer.add_uint32(key.format(arch=writer.arch), config[name])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    add_vocabulary(writer, folder)
    for name, values in tensors(folder, config):
        writer.add_tensor(name, values)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    convert(Path(snapshot_download(MODEL, allow_patterns=FILES)), sys.argv[1])
