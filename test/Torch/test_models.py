"""Models from their usual libraries, forward and backward, with no kernel falling back."""

import copy

import pytest
import torch

import tilec
import torch_models


def errors(found, expected):
    """Relative to each norm, or to a floor, as some gradients are 0 but for rounding."""
    floor = 1e-3 * max(float(x.norm()) for name, x in expected.items() if name != "logits")
    return {
        k: float((found[k] - x).norm()) / max(float(x.norm()), floor) for k, x in expected.items()
    }


def check(compiler, name, device, dtype=torch.float32, **options):
    model, inputs = torch_models.make(name, device, dtype, is_tiny=True)
    torch_models.without_dropout(model)
    eager, exact = copy.deepcopy(model), copy.deepcopy(model).double()
    compiled = compiler(model, **options)
    # CUDA graphs warm up, record, and only then replay.
    for _ in range(3 if options.get("mode") else 1):
        found = torch_models.step(compiled, inputs)
    tilec.synchronize()
    assert compiler.kernels
    assert compiler.fallbacks == []

    wide = {key: x.double() if x.is_floating_point() else x for key, x in inputs.items()}
    expected = torch_models.step(exact, wide)
    # The type's tolerance is what eager PyTorch itself loses in it.
    allowed = 3 * max(*errors(torch_models.step(eager, inputs), expected).values(), 1e-5)
    assert {key: x for key, x in errors(found, expected).items() if not x <= allowed} == {}


@pytest.fixture(autouse=True)
def _no_tf32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)


@pytest.mark.parametrize("name", torch_models.MODELS)
def test_a_training_step_agrees(compiler, device, name):
    check(compiler, name, device)


def test_a_training_step_agrees_with_symbolic_sizes(compiler, device):
    check(compiler, "gpt2", device, dynamic=True)


def test_a_training_step_agrees_as_lowered_for_a_gpu(compiler, pretended_gpu):
    check(compiler, "llama", "cpu")


@pytest.mark.parametrize("name", torch_models.MODELS)
def test_a_training_step_agrees_in_bf16(compiler, gpu, name):
    check(compiler, name, gpu, torch.bfloat16)


@pytest.mark.parametrize("name", ["gpt2", "resnet18"])
def test_a_training_step_agrees_in_cuda_graphs(compiler, gpu, name):
    check(compiler, name, gpu, mode="reduce-overhead")
