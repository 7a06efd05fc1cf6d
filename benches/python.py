"""What Python costs: `run(1000)` in a loop beside `jostle run`, and reading a million positions.

python benches/python.py [DEVICE]
"""

import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jostle

device = sys.argv[1] if sys.argv[1:] else None
STEPS = 200_000

# That of the workloads `lj-32k` and `lj-1m`, with the default row of energies every 1,000 steps.
LIQUID = """(version: 1, units: Lj, params: {"cells": 20}, species: {"A": ()}, velocities: Temperature(1.44),
    particles: [Lattice(kind: Fcc, density: 0.8442, repeat: ("cells", "cells", "cells"), species: "A")],
    forces: [LennardJones(cutoff: 2.5, coeffs: {("A", "A"): (epsilon: 1, sigma: 1)})], run: [Nve(steps: 0, dt: 0.005)])"""
folder = tempfile.TemporaryDirectory()
scene = Path(folder.name, "liquid.ron")
scene.write_text(LIQUID)


def command_line() -> float:
    words = [sys.executable, "-m", "jostle", "run", str(scene), "--json", "--steps", str(STEPS)]
    printed = subprocess.run(words + (["--device", device] if device else []), capture_output=True, check=True).stdout
    return float(json.loads(printed.splitlines()[-1])["summary"]["steps_per_second"])


def loop() -> float:
    simulation = jostle.load(scene, device=device)
    simulation.run(0)
    started = time.perf_counter()
    for _ in range(STEPS // 1000):
        simulation.run(1000)
    return STEPS / (time.perf_counter() - started)


def reading() -> float:
    simulation, times = jostle.load(scene, {"cells": 63}, device=device), []
    for _ in range(21):
        simulation.run(10)
        started = time.perf_counter()
        assert len(simulation.positions) >= 1_000_000
        times.append(time.perf_counter() - started)
    return statistics.median(times)


plain, looped = map(statistics.median, zip(*[(command_line(), loop()) for _ in range(3)], strict=True))
print(f"lj-32k: {plain:.0f} steps/s on the command line, {looped:.0f} in a loop of run(1000), or {looped / plain:.3f}")
print(f"lj-1m: positions in {1e3 * reading():.1f} ms")
