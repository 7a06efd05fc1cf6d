"""What Python costs: `run(1000)` in a loop beside `jostle bench`, and reading a million positions.

python benches/python.py [DEVICE]
"""

import json
import statistics
import subprocess
import sys
import time

import jostle
import jostle.scene as s

device = sys.argv[1] if sys.argv[1:] else None
STEPS = 100_000


def liquid(cells: int) -> s.Scene:
    """That of the workloads `lj-32k` and `lj-1m`, with the default row of energies every 1,000 steps."""
    return s.Scene(
        units=s.Lj,
        species={"A": {}},
        particles=[s.Lattice(kind=s.Fcc, density=0.8442, repeat=[cells] * 3, species="A")],
        velocities=s.Temperature(1.44),
        forces=[s.LennardJones(cutoff=2.5, coeffs={("A", "A"): {"epsilon": 1, "sigma": 1}})],
        run=[s.Nve(steps=0, dt=0.005)],
    )


def command_line() -> float:
    words = [sys.executable, "-m", "jostle", "bench", "lj-32k", "--json", "--steps", str(STEPS)]
    printed = subprocess.run(words + (["--device", device] if device else []), capture_output=True, check=True).stdout
    return float(json.loads(printed)["steps_per_second"])


def loop() -> float:
    simulation = jostle.load(liquid(20), device=device)
    simulation.run(1000)
    started = time.perf_counter()
    for _ in range(STEPS // 1000):
        simulation.run(1000)
    return STEPS / (time.perf_counter() - started)


def reading() -> float:
    simulation, times = jostle.load(liquid(63), device=device), []
    for _ in range(21):
        simulation.run(10)
        started = time.perf_counter()
        assert len(simulation.positions) >= 1_000_000
        times.append(time.perf_counter() - started)
    return statistics.median(times)


plain, looped = map(statistics.median, zip(*[(command_line(), loop()) for _ in range(3)], strict=True))
print(f"lj-32k: {plain:.0f} steps/s on the command line, {looped:.0f} in a loop of run(1000), or {looped / plain:.3f}")
print(f"lj-1m: positions in {1e3 * reading():.1f} ms")
