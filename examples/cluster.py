"""Reads a stack of matrices from Zarr, runs a gufunc on a Dask cluster, and writes Zarr."""

import argparse
from pathlib import Path

import dask.array as da
from dask.distributed import Client

import corewise as np


@np.gufunc("(n,n)->(n,n)")
def rotation(F: np.ndarray) -> np.ndarray:
    """The orthogonal factor of the polar decomposition: the rotation in a deformation."""
    u, _, vh = np.linalg.svd(F)
    return u @ vh


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", help="a Zarr array of shape (..., n, n); made up if it is absent")
    parser.add_argument("target", help="where the new Zarr array goes")
    parser.add_argument("--scheduler", help="its address; by default a local cluster is started")
    arguments = parser.parse_args()

    local = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(arguments.scheduler) if arguments.scheduler else Client(**local):
        if not Path(arguments.source).exists() and "://" not in arguments.source:
            noise = da.random.default_rng(0).normal(size=(1_000_000, 3, 3), chunks=(50_000, 3, 3))
            (noise / 5 + np.eye(3)).to_zarr(arguments.source)
        rotations = rotation(da.from_zarr(arguments.source))  # Lazy, like any Dask array.
        rotations.to_zarr(arguments.target)
        print(f"Wrote {rotations.dtype} of shape {rotations.shape} to {arguments.target}")


if __name__ == "__main__":
    main()
