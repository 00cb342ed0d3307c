"""Trains a perceptron with two hidden layers, by gradient descent on whole arrays."""

from typing import Any

import corewise.native as np

RATE = 0.1


def loss(layers: Any, inputs: np.ndarray, targets: np.ndarray) -> Any:
    *hidden, (weights, biases) = layers
    for w, b in hidden:
        inputs = np.tanh(inputs @ w + b)
    return np.mean((inputs @ weights + biases - targets) ** 2)


@np.fuse
def step(inputs: np.ndarray, targets: np.ndarray, *parameters: np.ndarray) -> Any:
    layers = list(zip(parameters[::2], parameters[1::2], strict=True))
    value, slopes = np.value_and_grad(loss)(layers, inputs, targets)
    flat = (slope for layer in slopes for slope in layer)
    return value, *(p - RATE * slope for p, slope in zip(parameters, flat, strict=True))


def train(steps: int, inputs: np.ndarray, targets: np.ndarray, *parameters: np.ndarray) -> Any:
    """The last loss, and the parameters."""
    for _ in range(steps):
        value, *parameters = step(inputs, targets, *parameters)
    return value, *parameters


def sample(rows: int, widths: tuple[int, ...] = (32, 128, 128, 10)) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(rows, widths[0]))
    arrays = [inputs, np.sin(inputs[:, : widths[-1]])]
    for shape in zip(widths, widths[1:], strict=False):
        arrays += [rng.normal(size=shape) / shape[0] ** 0.5, np.zeros(shape[1])]
    return [x.astype(np.float32) for x in arrays]


if __name__ == "__main__":
    given = sample(64, (3, 8, 8, 2))
    print(f"the loss falls to a fifth: {bool(train(60, *given)[0] < train(1, *given)[0] / 5)}")
