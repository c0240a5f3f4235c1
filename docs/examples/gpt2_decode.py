"""Greedy decoding with distilgpt2, in ranges that tell prefill from decode. See docs/language-model.md."""

import sys
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

MODEL = "distilbert/distilgpt2"
PROMPT = "The capital of France is Paris, and the capital of Italy is"
TOKENS = 8


def open_range(_model: torch.nn.Module, _args: Any, kwargs: dict[str, Any]) -> None:
    # The cache holds the keys and values of all earlier tokens, so after the first pass only the newest goes in.
    torch.cuda.nvtx.range_push("prefill" if kwargs["input_ids"].shape[1] > 1 else "decode")


def close_range(*_pass: Any) -> None:
    torch.cuda.nvtx.range_pop()


def main() -> None:
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL)
    model.register_forward_pre_hook(open_range, with_kwargs=True)
    model.register_forward_hook(close_range)
    prompt = tokenizer(PROMPT, return_tensors="pt")
    greedy = {"max_new_tokens": TOKENS, "do_sample": False, "pad_token_id": tokenizer.eos_token_id}

    on_cpu = model.generate(**prompt, **greedy)[0]
    on_gpu = model.cuda().generate(**prompt.to("cuda"), **greedy)[0].cpu()
    print(repr(tokenizer.decode(on_gpu)))
    if not torch.equal(on_gpu, on_cpu):
        sys.exit(f"The CPU gives {tokenizer.decode(on_cpu)!r}")


if __name__ == "__main__":
    main()
