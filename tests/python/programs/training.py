"""Steps of training an MLP and a CNN, and attention with its gradients, against the CPU."""

import copy

import torch
import torch.nn.functional as F
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.manual_seed(0)
torch.backends.cudnn.enabled = True  # as scripts do


def check_training(model, make_optimiser, inputs):
    labels = torch.randint(10, (len(inputs),))
    results = []
    for device in ("cpu", "cuda"):
        own = copy.deepcopy(model).to(device)
        optimiser = make_optimiser(own.parameters())
        loss = F.cross_entropy(own(inputs.to(device)), labels.to(device))
        loss.backward()
        optimiser.step()
        results.append([each.detach().cpu() for p in own.parameters() for each in (p, p.grad, loss)])
    torch.testing.assert_close(*results, atol=2e-5, rtol=1e-4)


def check_attention(backend, dtype, tolerance):
    given = [torch.randn(1, 2, 96, 64).to(dtype) for _ in range(4)]
    results = []
    for device, kind, chosen in (("cpu", torch.float32, SDPBackend.MATH), ("cuda", dtype, backend)):
        q, k, v, gradient = (each.to(device, kind, copy=True).requires_grad_() for each in given)
        with sdpa_kernel(chosen):
            out = F.scaled_dot_product_attention(q, k, v, is_causal=True)
        out.backward(gradient)
        results.append([each.detach().cpu().float() for each in (out, q.grad, k.grad, v.grad)])
    torch.testing.assert_close(*results, atol=tolerance, rtol=tolerance)


mlp = nn.Sequential(nn.Linear(64, 48), nn.ReLU(), nn.Linear(48, 10))
check_training(mlp, lambda parameters: torch.optim.Adam(parameters, eps=1e-4), torch.randn(32, 64))
cnn = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(200, 10))
check_training(cnn, lambda parameters: torch.optim.SGD(parameters, 0.1, momentum=0.9), torch.randn(4, 3, 12, 12))
check_attention(SDPBackend.FLASH_ATTENTION, torch.float16, 4e-3)
check_attention(SDPBackend.EFFICIENT_ATTENTION, torch.float32, 1e-4)
check_attention([SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION], torch.bfloat16, 3e-2)
