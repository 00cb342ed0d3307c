"""The shape of the interface: Python against C++, methods against functions, and the imports."""

import inspect
import sys
from pathlib import Path

import pytest

import corewise
import corewise.disk
import corewise.native

sys.path.append(str(Path(__file__).parents[2] / "tools"))
import check_imports
import write_reference

ONLY_IN_PYTHON = {
    "from_dlpack": "a protocol between Python's libraries; C++ has wrap and cuda::borrow",
    **dict.fromkeys(
        ["apply_along_axis", "apply_over_axes", "fromfunction", "mask_indices", "piecewise"],
        "they call a Python function in a loop; C++ has vmap, indices and select",
    ),
    **dict.fromkeys(
        ["asanyarray", "asarray_chkfinite", "asfortranarray", "row_stack"],
        "NumPy's other spellings of asarray and vstack",
    ),
    **dict.fromkeys(
        ["diag_indices_from", "tril_indices_from", "triu_indices_from"],
        "C++ passes the shape to the function without _from",
    ),
    **dict.fromkeys(
        ["iscomplexobj", "isfortran", "isrealobj"], "an Array has its dtype and layout as members"
    ),
    "isscalar": "only Python tells a scalar from an array of no dimensions",
    "issubdtype": "NumPy's own, on its classes of scalars; both languages have isdtype",
    "ndim": "for lists and numbers; an Array has it as a member",
    "shape": "for lists and numbers; an Array has it as a member",
    "size": "for lists and numbers; an Array has it as a member",
    "disk.progress_bar": "a callback for Python's sys.stderr; both languages have set_progress",
}
ONLY_IN_CPP = {
    "builtin_gufuncs": "the ufuncs among the names of a namespace",
    "cuda.borrow": "from_dlpack and asarray",
    "cuda.lend": "__dlpack__ and __cuda_array_interface__",
    "default_device": "Device()",
    "ellipsis": "...",
    **dict.fromkeys(["from_eigen", "to_eigen", "to_eigen_stack"], "Eigen is a library of C++"),
    "get_item": "x[key]",
    "set_item": "x[key] = value",
    "itemsize": "dtype.itemsize",
    "kind": "dtype.kind",
    "name": "dtype.name",
    "repr": "repr(x)",
    "to_string": "str(x)",
    "view_as": "x.view(dtype)",
    "wrap": "asarray of a buffer",
}
"""Each with what Python writes in its place."""


def python_names():
    """Every public object that is not NumPy's own, by its dotted name below `corewise`."""
    names = {name: getattr(corewise, name) for name in write_reference.OURS}
    own = {*corewise.disk.__all__} - {*corewise.native.__all__}
    on_disk = {name: getattr(corewise.disk, name) for name in own}
    for prefix, module in list(names.items()):
        if inspect.ismodule(module) and module.__name__.startswith("corewise."):
            names |= {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}
    return names | {f"disk.{name}": value for name, value in on_disk.items()}


def test_python_and_cpp_have_the_same_functions():
    names, declared = python_names(), write_reference.declarations()
    functions = {name for name, x in names.items() if callable(x) and not inspect.isclass(x)}
    assert len(functions) > 250
    assert functions - declared.keys() == ONLY_IN_PYTHON.keys()
    assert declared.keys() - names.keys() == ONLY_IN_CPP.keys()


def test_a_method_has_the_parameters_of_its_function():
    methods = {
        name: inspect.signature(method).parameters
        for name, method in vars(corewise.ndarray).items()
        if inspect.isfunction(method) and "As the function `" in (method.__doc__ or "")
    }
    assert len(methods) == 27
    for name, parameters in methods.items():
        wanted = inspect.signature(getattr(corewise, name)).parameters
        assert list(parameters.values())[1:] == list(wanted.values())[1:], name


@pytest.mark.parametrize(
    "upward",
    [
        "import package.high",
        "from package import high",
        "from .high import name",
        "if TYPE_CHECKING:\n    from package.high import name",
        "def late():\n    from package import high",
        "def late(name):\n    importlib.import_module(f'package.{name}')",
    ],
)
def test_the_check_of_imports_finds_a_circle(tmp_path, upward):
    package = tmp_path / "package"
    package.mkdir()
    (package / "high.py").write_text("from package import _low")
    (package / "_low.py").write_text("import sys")
    assert check_imports.circle_in(package) == []
    (package / "_low.py").write_text(upward)
    assert set(check_imports.circle_in(package)) == {"package._low", "package.high"}
