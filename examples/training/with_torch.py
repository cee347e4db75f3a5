"""Trains the model in PyTorch, and prints its losses."""

from pathlib import Path

import torch
from model import batches, first_parameters, logits

import cwrap


def train(layers, compile=lambda function: function, autocast=False):
    parameters = [torch.nn.Parameter(torch.from_numpy(parameter)) for parameter in first_parameters()]
    means, squares = ([torch.zeros_like(parameter) for parameter in parameters] for _ in range(2))

    @compile
    def loss_of(tokens, targets):
        with torch.autocast("cpu", enabled=autocast):
            return torch.nn.functional.cross_entropy(
                logits(layers, parameters, tokens).flatten(0, 1), targets.flatten()
            )

    @compile
    def update(gradients, rate, step):
        with torch.no_grad():
            layers.adam(parameters, gradients, means, squares, rate, step)

    for step, rate, tokens, targets in batches():
        loss = loss_of(torch.from_numpy(tokens), torch.from_numpy(targets))
        update(torch.autograd.grad(loss, parameters), torch.tensor(rate), torch.tensor(step))
        yield loss.item()


if __name__ == "__main__":
    print(*(f"{loss:.3f}" for loss in train(cwrap.load(Path(__file__).with_name("layers.yaml"), target="torch"))))
