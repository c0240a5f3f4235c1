"""Decode steps of a model with the shape of Llama 2 7B, and weights that are never written. See docs/sampling.md."""

import argparse

import torch
from transformers import DynamicCache, LlamaConfig, LlamaForCausalLM


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--layers", type=int, default=32, help="default: %(default)s")
    parser.add_argument("--context", type=int, default=512, help="tokens in the cache (default: %(default)s)")
    parser.add_argument("--steps", type=int, default=1, help="default: %(default)s")
    options = parser.parse_args()

    config = LlamaConfig(num_hidden_layers=options.layers)
    # A page of the GPU's memory costs the host nothing until it is written, so nothing is initialised.
    with torch.device("meta"):
        model = LlamaForCausalLM(config).half()
    model.to_empty(device="cuda").eval()

    cache = DynamicCache(config=config)
    shape = (1, config.num_key_value_heads, options.context, config.head_dim)
    for layer in cache.layers:
        keys, values = (torch.empty(shape, dtype=torch.half, device="cuda") for _ in range(2))
        layer.lazy_initialization(keys, values)
        layer.keys, layer.values = keys, values

    token = torch.zeros((1, 1), dtype=torch.long, device="cuda")
    with torch.inference_mode():
        for _ in range(options.steps):
            with torch.cuda.nvtx.range("decode"):
                token = model(input_ids=token, past_key_values=cache).logits.argmax(dim=-1)
    torch.cuda.synchronize()


if __name__ == "__main__":
    main()
