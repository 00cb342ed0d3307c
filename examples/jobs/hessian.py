"""The eigenvalues of the Hessian at every voxel of a volume, as ridge and blob filters want them.

After rapidsai/cucim#434. It also runs with `import numpy as np`.
"""

import corewise.native as np


def second_differences(volume: np.ndarray) -> list[np.ndarray]:
    """xx, xy, xz, yy, yz and zz, of a periodic volume."""

    def slope(image: np.ndarray, axis: int) -> np.ndarray:
        return (np.roll(image, -1, axis) - np.roll(image, 1, axis)) / 2

    return [slope(slope(volume, i), j) for i in range(3) for j in range(i, 3)]


def eigenvalues(*entries: np.ndarray) -> np.ndarray:
    xx, xy, xz, yy, yz, zz = entries
    images = np.stack([xx, xy, xz, xy, yy, yz, xz, yz, zz])
    return np.linalg.eigvalsh(np.moveaxis(images, 0, -1).reshape((*xx.shape, 3, 3)))


def sample(size: int) -> list[np.ndarray]:
    x = np.linspace(0, 2 * np.pi, size, endpoint=False, dtype=np.float32)
    y, z = x[:, None], x[:, None, None]
    return second_differences(np.sin(5 * x + np.cos(3 * y)) * np.cos(4 * z + y))


if __name__ == "__main__":
    print(f"the sharpest ridge has curvature {eigenvalues(*sample(64)).min():.4f}")
