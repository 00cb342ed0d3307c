"""The shape of the interface: Python against C++, methods against functions, and the imports."""

import inspect
import sys
from pathlib import Path

import pytest

import corewise

sys.path.append(str(Path(__file__).parents[2] / "tools"))
import check_imports


def test_a_method_has_the_parameters_of_its_function():
    methods = {
        name: inspect.signature(method).parameters
        for name, method in vars(corewise.ndarray).items()
        if inspect.isfunction(method) and "As the function `" in (method.__doc__ or "")
    }
    assert len(methods) == 26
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
