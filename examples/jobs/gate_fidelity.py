"""Shapes the pulses that make a NOT gate of a superconducting qubit, by gradient ascent.

The method is GRAPE (Khaneja and others, 2005). The qubit has a third level to leak into, and its
frequency drifts, so the pulses must suit a whole stack of detunings.
"""

import corewise.native as np

STEP = 0.5  # In nanoseconds, and frequencies are in radians for each.
LOWERING = np.diag(np.sqrt(np.asarray([1.0, 2])), 1)
DRIVES = np.stack([LOWERING + LOWERING.T, 1j * (LOWERING.T - LOWERING)]) / 2
NOT = np.asarray([[0, 1], [1, 0]])


def fidelity(pulses: np.ndarray, detuning: np.ndarray) -> np.ndarray:
    """Of one qubit. Each row of `pulses` has the strengths of both drives during one step."""
    at_rest = np.diag(detuning * np.arange(3) + np.asarray([0, 0, -1.9]))

    def advance(gate: np.ndarray, pulse: np.ndarray) -> tuple[np.ndarray, None]:
        hamiltonian = at_rest + pulse[0] * DRIVES[0] + pulse[1] * DRIVES[1]
        return np.linalg.expm(-1j * STEP * hamiltonian) @ gate, None

    gate, _ = np.scan(advance, np.eye(3, dtype=complex), pulses)
    return abs(np.trace(NOT @ gate[:2, :2]) / 2) ** 2


@np.gufunc("(t,k),()->(),(t,k)")
def fidelity_and_gradient(
    pulses: np.ndarray, detuning: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    value, gradient = np.value_and_grad(fidelity)(pulses, detuning)
    return value, gradient


if __name__ == "__main__":
    detunings = np.linspace(-0.01, 0.01, 4)
    pulses = np.ones((12, 1)) * np.asarray([np.pi / (12 * STEP), 0])  # Right for two levels.
    for rounds in range(21):
        values, gradients = fidelity_and_gradient(pulses, detunings)
        if rounds % 10 == 0:
            print(f"after {rounds} rounds the gate errs by {1 - values.mean():.1e}")
        pulses = pulses + 0.5 * gradients.mean(0)
