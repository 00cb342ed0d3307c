"""A failed item of a traced function names the routine and the user's line."""

import inspect
import re

import numpy
import pytest
from support import counting, heat, on_host

import corewise as np

LinAlgError = np.linalg.LinAlgError
COUNT = 200


def at(function, words):
    """The place of the line of the function that has these words."""
    lines, first = inspect.getsourcelines(inspect.unwrap(function))
    (offset,) = (i for i, line in enumerate(lines) if words in line)
    return f"at test_failed_items.py:{first + offset}"


def matrices(singular=(), indefinite=()):
    a = numpy.tile(2 * numpy.eye(3), (COUNT, 1, 1))
    a[list(singular)] = 0
    a[list(indefinite)] *= -1
    return a


def positions(bad=()):
    i = numpy.arange(COUNT) % 3
    i[list(bad)] = 3
    return i


def track(a, i):
    x = np.linalg.solve(a, np.ones(3))
    factor = np.linalg.cholesky(a)
    return x[i] + factor[0, 0]


def with_eig(a, i):
    """No program has `eig`, so this runs as several operations."""
    return track(a, i) + 0 * np.linalg.eigvals(abs(a)).real[0]


@pytest.fixture(scope="module", params=[track, with_eig])
def function(request):
    return np.gufunc("(3,3),()->()")(request.param)


def message_of(kind, function, *operands, **keywords):
    with pytest.raises(kind) as caught:
        function(*operands, **keywords)
    return str(caught.value)


def test_each_routine_has_its_own_count(xp, function):
    a = xp.asarray(matrices(singular=[17, 150], indefinite=[90]))
    with pytest.raises(LinAlgError) as caught:
        function(a, xp.asarray(positions()))
    assert caught.value.indices == [(17,), (90,), (150,)]
    assert str(caught.value) == (
        f"{function.__name__}: solve {at(track, 'solve')}: 2 of 200 matrices are singular, the"
        f" first at (17,); cholesky {at(track, 'cholesky')}: 1 of 200 matrices is not positive"
        " definite, the first at (90,)"
    )


@pytest.mark.parametrize("errors", ["raise", "nan"])
def test_an_index_is_an_error_in_any_case(xp, function, errors):
    a, i = xp.asarray(matrices(singular=[17, 140])), xp.asarray(positions(bad=[140]))
    assert message_of(IndexError, function, a, i, errors=errors) == (
        f"{function.__name__}: index {at(track, 'x[i]')}: an index is out of bounds, for the item"
        " at (140,)"
    )


def test_matrices_beside_good_indices_become_nan(xp, function):
    got = function(xp.asarray(matrices(singular=[17])), xp.asarray(positions()), errors="nan")
    wanted = numpy.where(numpy.arange(COUNT) == 17, numpy.nan, 0.5 + 2**0.5)
    numpy.testing.assert_allclose(on_host(got), wanted)


def test_an_index_and_a_matrix_share_one_kernel():
    kernel = np.gufunc("(3,3),()->()")(track)
    a, i = np.asarray(matrices()), np.asarray(positions())
    heat(kernel, a, i)
    with counting() as gained:
        kernel(a, i)
    assert gained["launches"] == 1
    assert at(track, "x[i]") in message_of(IndexError, kernel, a, positions(bad=[5]))
    assert at(track, "cholesky") in message_of(LinAlgError, kernel, matrices(indefinite=[5]), i)


def test_nested_gufuncs_name_each_call(xp, function):
    @np.gufunc("(3,3),(3,3),()->()")
    def outer(a, b, i):
        first = function(a, 0 * i)
        return first + function(b, i)

    good, bad = xp.asarray(matrices()), xp.asarray(matrices(indefinite=[7]))
    i = xp.asarray(positions())
    for operands, words in (((bad, good), "first ="), ((good, bad), "return")):
        assert message_of(LinAlgError, outer, *operands, i).startswith(
            f"outer: {function.__name__} {at(outer, words)}: cholesky {at(track, 'cholesky')}: 1 of"
        )
    assert message_of(IndexError, outer, good, good, xp.asarray(positions(bad=[9]))).startswith(
        f"outer: {function.__name__} {at(outer, 'return')}: index {at(track, 'x[i]')}"
    )


def test_a_nested_call_may_forgive_its_matrices(function):
    @np.gufunc("(3,3),(3,3),()->()")
    def outer(a, b, i):
        return function(a, i, errors="nan") + np.linalg.inv(b)[0, 0]

    good, bad = matrices(), matrices(singular=[3])
    assert numpy.flatnonzero(numpy.isnan(on_host(outer(bad, good, positions())))) == [3]
    assert message_of(LinAlgError, outer, bad, bad, positions()).startswith("outer: inv at")
    assert "(4,)" in message_of(IndexError, outer, bad, good, positions(bad=[4]))


def test_a_forgiving_call_does_not_stand_in_for_a_strict_one(function):
    @np.gufunc("(3,3),()->()")
    def outer(a, i):
        return function(a, i, errors="nan") + function(a, i)

    assert "singular" in message_of(LinAlgError, outer, matrices(singular=[3]), positions())


def test_fuse_names_the_line(xp):
    def whole(a, i):
        inverses = np.linalg.inv(a)
        return inverses[0, 0][i]

    fused = np.fuse(whole)
    good, i = xp.asarray(matrices()), xp.asarray(positions())
    assert message_of(LinAlgError, fused, xp.asarray(matrices(singular=[8])), i) == (
        f"whole: inv {at(whole, '.inv')}: 1 of 200 matrices is singular, the first at (8,)"
    )
    assert message_of(IndexError, fused, good, i + 1) == (
        f"whole: index {at(whole, '[i]')}: an index is out of bounds"
    )


def test_a_line_in_a_loop_and_a_lone_item():
    @np.gufunc("(3,3)->(3,3)")
    def repeated(a):
        def step(k, b):
            return np.linalg.inv(b) * (k == 0)

        return np.fori_loop(0, 3, step, a)

    assert message_of(LinAlgError, repeated, numpy.eye(3)) == (
        f"repeated: inv {at(repeated, '.inv')}: the matrix is singular"
    )


def test_lines_in_scan_and_cond(xp):
    @np.gufunc("(t,3,3),()->(t)")
    def filtered(series, i):
        def step(total, a):
            x = np.cond(a[0, 0] >= 0, lambda: np.linalg.solve(a, total), lambda: total)
            return x, x[i]

        return np.scan(step, np.ones(3), series)[1]

    series = numpy.stack([matrices(indefinite=[2]), matrices(singular=[30])], axis=1)
    assert message_of(LinAlgError, filtered, xp.asarray(series), xp.asarray(positions())) == (
        f"filtered: solve {at(filtered, '.solve')}: 1 of 200 matrices is singular, the first at"
        " (30,)"
    )


def test_positions_in_a_long_stack_of_two_axes(function):
    a = numpy.tile(matrices(), (150, 1, 1, 1))
    a[140, 7] = a[3, 199] = 0
    with pytest.raises(LinAlgError, match=r"2 of 30000 .* at \(7, 140\)") as caught:
        function(a.swapaxes(0, 1), 0)
    assert caught.value.indices == [(7, 140), (199, 3)]
    i = numpy.zeros((150, COUNT), int)
    i[120, 9] = -4
    assert message_of(IndexError, function, a, i).endswith("(120, 9)")


def test_a_built_in_body_keeps_no_line_of_its_first_caller():
    assert ".py" not in message_of(LinAlgError, np.linalg.polar, numpy.full((2, 2), numpy.nan))
    assert ".py" not in message_of(
        LinAlgError, np.gufunc("(n,n)->(n,n)")(np.linalg.inv), numpy.zeros((2, 2))
    )


def test_the_rounds_of_a_python_loop_count_as_one_place():
    @np.gufunc("(3),()->()")
    def unrolled(x, i):
        total = sum(x[i + k // 199] for k in range(200)) + sum((x + k)[i] for k in range(200))
        return total + x[2 * i]

    assert message_of(IndexError, unrolled, numpy.ones(3), numpy.array(-2)) == (
        f"unrolled: index {at(unrolled, '2 * i')}: an index is out of bounds"
    )


@pytest.mark.parametrize("bad", [0, 125, 126, 299])
def test_more_places_than_a_status_can_number(bad):
    lines = "".join(f"\n    s = s + x[i[{k}]]" for k in range(300))
    scope = {}
    exec(compile(f"def long(x, i):\n    s = 0{lines}\n    return s", "long.py", "exec"), scope)
    i = numpy.where(numpy.arange(300) == bad, 2, 0)
    message = message_of(IndexError, np.gufunc("(2),(n)->()")(scope["long"]), numpy.ones(2), i)
    named = re.findall(r"long\.py:(\d+)", message)
    assert str(bad + 3) in named
    assert len(named) <= 3


def test_a_line_does_not_reach_the_source():
    def source(line):
        scope = {"np": np}
        exec(compile("\n" * line + "f = lambda a: np.linalg.inv(a)", "secret.py", "exec"), scope)
        plan = np.explain(np.gufunc("(3,3)->(3,3)")(scope["f"]), matrices(), source=True)
        return plan[plan.index("typedef") :]

    assert source(1) == source(20)
    assert "secret" not in source(1)
