"""A model of two layers that learns which token comes next. `layers` has the kernels, for either framework."""

import numpy as np

WORDS, WIDTH, STEPS = 11, 16, 30


def first_parameters():
    random = np.random.default_rng(0)
    shapes = (WORDS, WIDTH), (WIDTH, WIDTH), (WIDTH, WORDS)
    table, first, second = (random.normal(0, WIDTH**-0.5, shape) for shape in shapes)
    return [np.float32(array) for array in (table, first, np.ones(WIDTH), np.zeros(WIDTH), second)]


def batches():
    """Each step's number, learning rate, tokens and next tokens."""
    random = np.random.default_rng(1)
    for step in range(1, STEPS + 1):
        tokens = random.integers(WORDS, size=(4, 8))
        yield step, 0.03 * (1 - step / (STEPS + 1)), tokens, (3 * tokens + 1) % WORDS


def logits(layers, parameters, tokens):
    table, first, weight, bias, second = parameters
    return layers.gelu(layers.layer_norm(layers.embed(table, tokens) @ first, weight, bias)) @ second
