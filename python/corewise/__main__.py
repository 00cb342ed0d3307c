"""Lists each back end, what it runs on, and why any is missing."""

import argparse
import sys
from pathlib import Path

import corewise
from corewise._lowess import lowess


def list_backends() -> None:
    print(f"Corewise {corewise.__version__}, {corewise.get_num_threads()} threads")
    for name, info in corewise.backends().items():
        print(f"{name:8}{info.details if info.available else 'unavailable: ' + info.reason}")


def demo() -> None:
    data = Path(__file__).with_name("data")
    print("Smoothing weekly CO2 at Mauna Loa (C. D. Keeling and T. P. Whorf)")
    for np in (
        corewise.backend(name) for name, info in corewise.backends().items() if info.available
    ):
        curve = lowess(*np.load(data / "co2.npy").T)
        difference = abs(curve - np.load(data / "co2-lowess.npy")).max()
        print(
            f"{curve.device!s:8}{len(curve)} points, from {curve[0]:.2f} to {curve[-1]:.2f} ppm,"
            f" within {difference:.1e} of statsmodels"
        )
        if not difference < 1e-6:
            sys.exit("the curve is wrong")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m corewise", description=__doc__)
    parser.add_argument("command", nargs="?", choices=["demo"], help="smooth a scatterplot on each")
    parser.add_argument("--cmake-dir", action="store_true", help="print the CMake package's folder")
    arguments = parser.parse_args()
    if arguments.cmake_dir:
        print(Path(__file__).with_name("cmake"))
    elif arguments.command:
        demo()
    else:
        list_backends()


if __name__ == "__main__":
    main()
