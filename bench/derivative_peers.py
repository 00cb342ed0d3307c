"""The jobs of derivatives.py as a user of CasADi, JAX, PyTorch or SciPy would write them for speed.

Each takes the operands, and returns a call for each way to write the job. The fastest counts.
"""

import ctypes
import functools
import importlib
import subprocess
import tempfile
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy
import plain_numpy
from example_jobs import example
from program_peers import Calls, jax_as_corewise, on_jax

LOOP = """
void over_stack(long items, double** operands) {
  casadi_int integers[job_SZ_IW + 1];
  double work[job_SZ_W + 1];
  const double* inputs[job_SZ_ARG];
  double* outputs[job_SZ_RES];
  for (long item = 0; item < items; ++item) {
    %s
    job(inputs, outputs, integers, work, 0);
  }
}
"""


def compiled_by_casadi(inputs: list[Any], outputs: list[Any], operands: list[Any]) -> Calls:
    """Its C, with common subexpressions merged, in a loop of C. It gives flat items."""
    casadi = importlib.import_module("casadi")
    function = casadi.Function("job", inputs, [*map(casadi.densify, outputs)], {"cse": True})
    generator = casadi.CodeGenerator("job", {"with_header": True})
    generator.add(function)
    names = [
        f"{side}[{i}]"
        for side, own in [("inputs", inputs), ("outputs", outputs)]
        for i in range(len(own))
    ]
    sizes = [x.numel() for x in (*inputs, *outputs)]
    pointing = "".join(
        f"{name} = operands[{k}] + item * {size};"
        for k, (name, size) in enumerate(zip(names, sizes, strict=True))
    )
    with tempfile.TemporaryDirectory() as folder:
        source = Path(generator.generate(folder + "/"))
        source.write_text(source.read_text() + '#include "job.h"\n' + LOOP % pointing)
        flags = ["-O3", "-march=native", "-fno-math-errno", "-fno-semantic-interposition"]
        subprocess.run(
            ["cc", *flags, "-shared", "-fPIC", source, "-o", f"{source}.so", "-lm"], check=True
        )
        library = ctypes.CDLL(f"{source}.so")
    items = len(operands[0])
    results = tuple(numpy.empty((items, x.numel())) for x in outputs)
    addresses = (ctypes.c_void_p * len(sizes))(*(x.ctypes.data for x in (*operands, *results)))

    def call() -> Any:
        library.over_stack(ctypes.c_long(items), addresses)
        return results

    return [call]


def det_by_cofactors(F: Any) -> Any:
    return sum(
        F[0, j] * (F[1, (j + 1) % 3] * F[2, (j + 2) % 3] - F[1, (j + 2) % 3] * F[2, (j + 1) % 3])
        for j in range(3)
    )


def hyperelastic_in_casadi(operands: list[Any]) -> Calls:
    casadi = importlib.import_module("casadi")
    own = example("hyperelastic", plain_numpy)
    flat = casadi.SX.sym("F", 9)
    log_volume = casadi.log(det_by_cofactors(flat.reshape((3, 3))))
    energy = (
        own["MU"] * ((casadi.sumsqr(flat) - 3) / 2 - log_volume) + own["LAMBDA"] / 2 * log_volume**2
    )
    tangent, stress = casadi.hessian(energy, flat)
    return compiled_by_casadi([flat], [stress, tangent], operands)


def hyperelastic_in_jax(operands: list[Any]) -> Calls:
    """With its own determinant, or with one written out."""
    np = jax_as_corewise()
    plain = types.SimpleNamespace(
        **vars(np) | {"linalg": types.SimpleNamespace(det=det_by_cofactors)}
    )
    forms = (example("hyperelastic", own)["stress_and_tangent"] for own in (np, plain))
    return [call for form in forms for call in on_jax(form, operands)]


def bundle_in_casadi(operands: list[Any]) -> Calls:
    casadi = importlib.import_module("casadi")
    camera, point, observed = (casadi.SX.sym("x", size) for size in (9, 3, 2))
    angle = casadi.norm_2(camera[:3])
    axis, cos = camera[:3] / angle, casadi.cos(angle)
    seen = cos * point + casadi.sin(angle) * casadi.cross(axis, point) + camera[3:6]
    seen += (1 - cos) * casadi.dot(axis, point) * axis
    flat = -seen[:2] / seen[2]
    radius = casadi.sumsqr(flat)
    error = camera[6] * (1 + radius * (camera[7] + camera[8] * radius)) * flat - observed
    jacobian = casadi.jacobian(error, casadi.vertcat(camera, point))
    return compiled_by_casadi([camera, point, observed], [error, jacobian.T], operands)


def bundle_in_jax(operands: list[Any]) -> Calls:
    np = jax_as_corewise()
    forward = types.SimpleNamespace(**vars(np) | {"jacrev": np.jacfwd})
    forms = (example("bundle_adjustment", own)["linearized"] for own in (np, forward))
    return [call for form in forms for call in on_jax(form, operands)]


def inverse_by_cofactors(a: Any) -> Any:
    adjugate = jax_as_corewise().array([[a[1, 1], -a[0, 1]], [-a[1, 0], a[0, 0]]])
    return adjugate / (a[0, 0] * a[1, 1] - a[0, 1] * a[1, 0])


def likelihood_in_jax(operands: list[Any]) -> Calls:
    """With its own inverse, or with that of a 2×2 written out."""
    np = jax_as_corewise()
    linalg = types.SimpleNamespace(inv=inverse_by_cofactors, det=np.linalg.det)
    plain = types.SimpleNamespace(**vars(np) | {"linalg": linalg})
    forms = (example("kalman_likelihood", own)["with_gradient"] for own in (np, plain))
    return [call for form in forms for call in on_jax(form, operands)]


def fits_in_jax(name: str, operands: list[Any]) -> Calls:
    """Our method without its bounds: the same scaling, damping and tests."""
    np = jax_as_corewise()
    jax = np.jax
    model, points, guess, _ = example("pixel_fits", np)["FITS"][name]

    def quadratic(p: Any, y: Any) -> Any:
        errors, jacobian = model(points, *p) - y, jax.jacfwd(lambda p: model(points, *p))(p)
        return p, errors @ errors / 2, errors @ jacobian, jacobian.T @ jacobian

    def fit(solve: Callable[..., Any], y: Any) -> Any:
        def step(state: Any) -> Any:
            (p, cost, gradient, normal), scales, damping, growth, _ = state
            change = -solve(normal + damping * np.diag(scales), gradient)
            there = quadratic(p + change, y)
            gain, predicted = cost - there[1], -gradient @ change - change @ normal @ change / 2
            best = jax.tree.map(functools.partial(np.where, gain > 0), there, state[0])
            easing = np.maximum(1 - (2 * gain / predicted - 1) ** 3, 0.1)
            is_done = (abs(gain) <= 1e-8 * cost) & (abs(predicted) <= 1e-8 * cost)
            is_done |= scales @ change**2 <= 1e-16 * (scales @ p**2)
            damping *= np.where(gain > 0, easing, growth)
            scales = np.maximum(scales, np.diag(best[3]))
            return best, scales, damping, np.where(gain > 0, 2, 2 * growth), is_done

        first = quadratic(np.array(guess, float), y)
        state = first, np.diag(first[3]), 1e-3, 2.0, False
        p, cost, _, normal = jax.lax.while_loop(lambda state: ~state[4], step, state)[0]
        return p, np.linalg.inv(normal) * 2 * cost / (len(y) - len(p))

    def by_cholesky(a: Any, b: Any) -> Any:
        return jax.scipy.linalg.cho_solve(jax.scipy.linalg.cho_factor(a), b)

    forms = (jax.jit(jax.vmap(functools.partial(fit, f))) for f in (by_cholesky, np.linalg.solve))
    return [call for form in forms for call in on_jax(form, operands)]


def training_in_jax(steps: int, operands: list[Any]) -> Calls:
    """A step at a time, or all of them in one compiled loop."""
    np = jax_as_corewise()
    own = example("perceptron", np)

    def in_one_loop(inputs: Any, targets: Any, *parameters: Any) -> Any:
        step = lambda _, state: own["step"](inputs, targets, *state[1:])  # noqa: E731
        return np.jax.lax.fori_loop(0, steps, step, (np.float32(0), *parameters))

    forms = functools.partial(own["train"], steps), np.jax.jit(in_one_loop)
    return [call for form in forms for call in on_jax(form, operands)]


def training_in_torch(steps: int, operands: list[Any]) -> Calls:
    torch = importlib.import_module("torch")
    rate = example("perceptron", plain_numpy)["RATE"]
    inputs, targets, *start = map(torch.tensor, operands)

    def train() -> Any:
        parameters = [x.clone().requires_grad_() for x in start]
        for _ in range(steps):
            x = inputs
            for i in range(0, len(parameters), 2):
                x = torch.addmm(parameters[i + 1], x.tanh() if i else x, parameters[i])
            value = torch.nn.functional.mse_loss(x, targets)
            slopes = torch.autograd.grad(value, parameters)
            with torch.no_grad():
                torch._foreach_add_(parameters, slopes, alpha=-rate)
        return tuple(x.detach() for x in (value, *parameters))

    return [train]


def process_in_torch(operands: list[Any]) -> Calls:
    torch = importlib.import_module("torch")
    log_parameters, t, y = map(torch.tensor, operands)
    log_parameters.requires_grad_()

    def call() -> Any:
        signal, length, noise = log_parameters.exp()
        K = signal * torch.exp(-0.5 * ((t[:, None] - t) / length) ** 2)
        L = torch.linalg.cholesky(K + noise * torch.eye(len(t), dtype=t.dtype))
        whitened = torch.linalg.solve_triangular(L, y[:, None], upper=False)
        value = whitened.square().sum() / 2 + L.diagonal().log().sum()
        return value.detach(), torch.autograd.grad(value, log_parameters)[0]

    return [call]
