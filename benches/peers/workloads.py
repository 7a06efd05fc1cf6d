"""The three standard workloads, as start configurations that every peer shares."""

from typing import Any

import numpy as np

LJ_DENSITY, POLYMER_DENSITY, CHAIN_LENGTH = 0.8442, 0.85, 100
WATER_PER_NM3, OH_NM, HOH_DEGREES = 33.4, 0.1, 109.47


def lj(cells: int) -> tuple[np.ndarray, np.ndarray]:
    """An fcc lattice of 4 * cells^3 atoms and its box, in sigma."""
    constant = (4 / LJ_DENSITY) ** (1 / 3)
    basis = np.array([[0, 0, 0], [0.5, 0.5, 0], [0.5, 0, 0.5], [0, 0.5, 0.5]])
    corners = np.indices((cells,) * 3).reshape(3, -1).T
    return (corners[:, None] + basis).reshape(-1, 3) * constant, np.full(3, cells * constant)


def polymer(shape: tuple[int, int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Chains that snake through a cubic lattice: positions, box and bonds, in sigma."""
    constant = POLYMER_DENSITY ** (-1 / 3)
    i, j, k = np.indices(shape).reshape(3, -1)
    k = np.where((i * shape[1] + j) % 2, shape[2] - 1 - k, k)
    j = np.where(i % 2, shape[1] - 1 - j, j)
    first = np.flatnonzero((np.arange(len(i)) + 1) % CHAIN_LENGTH)
    bonds = np.stack([first, first + 1], axis=1)
    return np.stack([i, j, k], axis=1) * constant, np.array(shape) * constant, bonds


def water(side: int) -> tuple[np.ndarray, np.ndarray]:
    """side^3 randomly turned SPC/E molecules (O, H, H) and their box, in nm."""
    constant = WATER_PER_NM3 ** (-1 / 3)
    oxygen = np.indices((side,) * 3).reshape(3, -1).T * constant
    frames, _ = np.linalg.qr(np.random.default_rng(1).normal(size=(len(oxygen), 3, 3)))
    theta = np.radians(HOH_DEGREES)
    local = OH_NM * np.array([[0, 0, 0], [1, 0, 0], [np.cos(theta), np.sin(theta), 0]])
    return (oxygen[:, None] + local @ frames).reshape(-1, 3), np.full(3, side * constant)


# Workload name -> (builder's argument, timed steps).
SIZES: dict[str, tuple[Any, int]] = {
    "lj-32k": (20, 20000),
    "lj-256k": (40, 5000),
    "lj-1m": (64, 2000),
    "lj-4m": (100, 500),
    "polymer-32k": ((32, 25, 40), 20000),
    "polymer-1m": ((100, 100, 100), 2000),
    "water-24k": (20, 10000),
    "water-648k": (60, 1000),
}
# Argon's units, for peers that have no reduced ones: nm, kJ/mol, amu, ps, K.
SIGMA, EPSILON, MASS = 0.34, 0.996, 39.95
TAU, KELVIN = SIGMA * (MASS / EPSILON) ** 0.5, EPSILON / 0.0083144626


def report(peer: str, name: str, atoms: int, steps_per_second: float, note: str = "") -> None:
    rate = atoms * steps_per_second / 1e6
    print(f"{peer:15} {name:12} {steps_per_second:9.0f} steps/s {rate:7.0f} M atom-steps/s  {note}", flush=True)
