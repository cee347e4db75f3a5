from pathlib import Path

import torch

import cwrap

convolution = cwrap.load(Path(__file__).with_name("convolution.yaml"), target="torch")
device = "cuda" if torch.cuda.is_available() else "cpu"
x = torch.tensor([[[1.0, 2, 4, 8]]], device=device)
weight = torch.tensor([[1.0, -1]], device=device, requires_grad=True)
y = convolution.convolve(x, weight)
y.sum().backward()
print(y.tolist(), weight.grad.tolist())
