"""The log-likelihood of many sequences under one hidden Markov model, by the forward pass."""

from typing import Any

import corewise.native as np


@np.gufunc("(k),(k,k),(k,s),(t)->()")
def log_likelihood(
    prior: np.ndarray, transitions: np.ndarray, emissions: np.ndarray, symbols: np.ndarray
) -> Any:
    def step(state: Any, symbol: np.ndarray) -> Any:
        belief, total = state
        joint = (belief @ transitions) * emissions[:, symbol]
        evidence = joint.sum()
        return (joint / evidence, total + np.log(evidence)), None

    return np.scan(step, (prior, 0.0), symbols)[0][1]


def sample(sequences: int, length: int, states: int = 8, symbols: int = 16) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    weights = [rng.uniform(1, 2, shape) for shape in (states, (states, states), (states, symbols))]
    model = [w / w.sum(axis=-1, keepdims=True) for w in weights]
    return [*model, rng.integers(0, symbols, (sequences, length))]


if __name__ == "__main__":
    bits = -log_likelihood(*sample(20, 500)).mean() / 500 / np.log(2)
    print(f"each symbol carries {bits:.1f} bits")
