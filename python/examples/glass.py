"""Cools the Kob-Andersen mixture to six temperatures at once, and plots how its particles come to be caged.

python glass.py [STEPS]
"""

import sys

import matplotlib.pyplot as plt

import jostle
import jostle.scene as s

steps = int(sys.argv[1]) if sys.argv[1:] else 200_000
pairs = {("A", "A"): (1.0, 1.0), ("A", "B"): (1.5, 0.8), ("B", "B"): (0.5, 0.88)}
coeffs = {pair: {"epsilon": epsilon, "sigma": sigma, "cutoff": 2.5 * sigma} for pair, (epsilon, sigma) in pairs.items()}
mixture = s.Scene(
    units=s.Lj,
    params={"T": 1.0},
    replicas={"params": {"T": [2.0, 1.0, 0.8, 0.6, 0.5, 0.45]}},
    species={"A": {"mass": 1}, "B": {"mass": 1}},
    particles=[s.Lattice(kind=s.Sc, density=1.2, repeat=(10, 10, 10), species={"A": 0.8, "B": 0.2})],
    velocities=s.Temperature(2.0),
    forces=[s.LennardJones(cutoff=2.5, shift=True, coeffs=coeffs)],
    run=[
        # Forget the lattice, settle, measure.
        s.Bussi(steps=steps // 20, dt=0.003, temperature=2.0, tau=0.2),
        s.Bussi(steps=steps // 2, dt=0.005, temperature="T", tau=1.0),
        s.Bussi(steps=steps, dt=0.005, temperature="T", tau=5.0),
    ],
    output=[s.Diffusion(path="msd.csv", every=10)],
)

replicas = jostle.load(mixture, out=None)
assert isinstance(replicas, jostle.Replicas)
replicas.run()
for replica in replicas.close()["replicas"]:
    table = replica["tables"]["msd.csv"]
    plt.loglog(table["lag"][1:], table["msd_A"][1:], label=f"T = {replica['params']['T']}")
plt.xlabel("time")
plt.ylabel("mean squared displacement of A")
plt.legend()
plt.savefig("glass.png")
