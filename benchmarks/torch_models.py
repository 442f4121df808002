"""Four models from their usual libraries, with random weights: at full size, or tiny for tests."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import torchvision
import transformers

# A model, and its keyword arguments.
Example = tuple[Any, dict[str, Any]]


def _on_tokens(model: Any, batch: int, length: int) -> Example:
    tokens = torch.randint(model.config.vocab_size, (batch, length))
    return model, {"input_ids": tokens, "labels": tokens.clone()}


def gpt2(is_tiny: bool) -> Example:
    tiny = {"n_layer": 1, "n_head": 2, "n_embd": 32, "vocab_size": 101, "n_positions": 32}
    tiny |= {"bos_token_id": 0, "eos_token_id": 0}
    config = transformers.GPT2Config(use_cache=False, **(tiny if is_tiny else {}))
    return _on_tokens(transformers.GPT2LMHeadModel(config), *((3, 11) if is_tiny else (8, 1024)))


def bert(is_tiny: bool) -> Example:
    tiny = {"num_hidden_layers": 1, "num_attention_heads": 2, "hidden_size": 32}
    tiny |= {"intermediate_size": 48, "vocab_size": 101}
    config = transformers.BertConfig(**(tiny if is_tiny else {}))
    return _on_tokens(transformers.BertForMaskedLM(config), *((3, 11) if is_tiny else (16, 512)))


def llama(is_tiny: bool) -> Example:
    config = transformers.LlamaConfig(
        num_hidden_layers=1 if is_tiny else 8,
        num_attention_heads=4 if is_tiny else 16,
        num_key_value_heads=2 if is_tiny else 4,
        hidden_size=32 if is_tiny else 1024,
        intermediate_size=48 if is_tiny else 2816,
        vocab_size=101 if is_tiny else 32000,
        use_cache=False,
    )
    return _on_tokens(transformers.LlamaForCausalLM(config), *((3, 11) if is_tiny else (8, 1024)))


def resnet18(is_tiny: bool) -> Example:
    images = torch.randn((4, 3, 40, 40) if is_tiny else (128, 3, 224, 224))
    return torchvision.models.resnet18(num_classes=10 if is_tiny else 1000), {"x": images}


MODELS: dict[str, Callable[[bool], Example]] = {
    "gpt2": gpt2,
    "bert": bert,
    "llama": llama,
    "resnet18": resnet18,
}


def make(name: str, device: str, dtype: torch.dtype, is_tiny: bool) -> Example:
    torch.manual_seed(0)
    model, inputs = MODELS[name](is_tiny)
    inputs = {k: x.to(device, dtype if x.is_floating_point() else None) for k, x in inputs.items()}
    return model.to(device, dtype), inputs


def without_dropout(model: Any) -> Any:
    """Compiled and eager code draw different random numbers, so their results would differ."""
    for module in model.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0.0
    return model


def step(model: Any, inputs: dict[str, Any]) -> dict[str, torch.Tensor]:
    """Runs forward and backward, and gives the output and the gradients."""
    model.zero_grad()
    output = model(**inputs)
    logits = getattr(output, "logits", output)
    loss = output.loss if hasattr(output, "loss") else logits.float().logsumexp(1).mean()
    loss.backward()
    gradients = {k.removeprefix("_orig_mod."): x.grad for k, x in model.named_parameters()}
    return {"logits": logits.detach(), "loss": loss.detach(), **gradients}
