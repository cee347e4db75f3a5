"""Trains the model in JAX, and prints its losses."""

from pathlib import Path

import jax
import jax.numpy as jnp
from model import batches, first_parameters, logits

import cwrap


def train(layers, compile=lambda function: function):
    parameters = [jnp.asarray(parameter) for parameter in first_parameters()]
    means = squares = [jnp.zeros_like(parameter) for parameter in parameters]

    def loss_of(parameters, tokens, targets):
        chances = jax.nn.log_softmax(logits(layers, parameters, tokens))
        return -jnp.take_along_axis(chances, targets[..., None], -1).mean()

    @compile
    def update(parameters, means, squares, step, rate, tokens, targets):
        loss, gradients = jax.value_and_grad(loss_of)(parameters, tokens, targets)
        return loss, *layers.adam(parameters, gradients, means, squares, rate, step)

    for batch in batches():
        loss, parameters, means, squares = update(parameters, means, squares, *batch)
        yield loss.item()


if __name__ == "__main__":
    layers = cwrap.load(Path(__file__).with_name("layers.yaml"), target="jax")
    print(*(f"{loss:.3f}" for loss in train(layers, jax.jit)))
