"""Lists each back end, what it runs on, and why any is missing."""

import argparse

import corewise


def main() -> None:
    argparse.ArgumentParser(prog="python -m corewise", description=__doc__).parse_args()
    print(f"Corewise {corewise.__version__}, {corewise.get_num_threads()} threads")
    for name, info in corewise.backends().items():
        print(f"{name:8}{info.details if info.available else 'unavailable: ' + info.reason}")


if __name__ == "__main__":
    main()
