"""Times OpenMM's CUDA platform: openmm_bench.py [--precision P] WORKLOAD..."""

import argparse
import time
from typing import Any

import numpy as np
import openmm as mm
import workloads as w
from workloads import EPSILON, KELVIN, MASS, SIGMA, TAU


def beads(count: int, cutoff: float) -> tuple[mm.System, mm.NonbondedForce]:
    system, pair = mm.System(), mm.NonbondedForce()
    pair.setNonbondedMethod(pair.CutoffPeriodic)
    pair.setCutoffDistance(cutoff * SIGMA)
    pair.setUseDispersionCorrection(False)
    for _ in range(count):
        system.addParticle(MASS)
        pair.addParticle(0, SIGMA, EPSILON)
    system.addForce(pair)
    return system, pair


def lj(size: Any) -> Any:
    x, box = w.lj(size)
    system, _ = beads(len(x), 2.5)
    return system, x * SIGMA, box * SIGMA, mm.VerletIntegrator(0.005 * TAU), 1.44 * KELVIN


def polymer(size: Any) -> Any:
    x, box, bonds = w.polymer(size)
    system, _ = beads(len(x), 2 ** (1 / 6))
    fene = mm.CustomBondForce(f"-0.5*30*{EPSILON}*1.5^2*log(1-(r/{1.5 * SIGMA})^2)")
    for a, b in bonds.tolist():
        fene.addBond(a, b)
    system.addForce(fene)
    integrator = mm.LangevinMiddleIntegrator(KELVIN, 0.5 / TAU, 0.01 * TAU)
    return system, x * SIGMA, box * SIGMA, integrator, KELVIN


def water(size: Any) -> Any:
    x, box = w.water(size)
    system, pair = mm.System(), mm.NonbondedForce()
    pair.setNonbondedMethod(pair.PME)
    pair.setCutoffDistance(0.9)
    pair.setEwaldErrorTolerance(5e-4)
    hh = 2 * w.OH_NM * np.sin(np.radians(w.HOH_DEGREES) / 2)
    for o in range(0, len(x), 3):
        for mass, charge, epsilon in [(15.9994, -0.8476, 0.650), (1.008, 0.4238, 0), (1.008, 0.4238, 0)]:
            system.addParticle(mass)
            pair.addParticle(charge, 0.3166, epsilon)
        for a, b, length in [(o, o + 1, w.OH_NM), (o, o + 2, w.OH_NM), (o + 1, o + 2, hh)]:
            system.addConstraint(a, b, length)
            pair.addException(a, b, 0, 1, 0)
    system.addForce(pair)
    return system, x, box, mm.LangevinMiddleIntegrator(300, 1, 0.002), 300


def run(name: str, precision: str) -> None:
    size, steps = w.SIZES[name]
    build = {"lj": lj, "polymer": polymer, "water": water}[name.split("-")[0]]
    system, x, box, integrator, temperature = build(size)
    system.setDefaultPeriodicBoxVectors(*np.diag(box))
    context = mm.Context(system, integrator, mm.Platform.getPlatformByName("CUDA"), {"Precision": precision})
    context.setPositions(x)
    context.setVelocitiesToTemperature(temperature, 1)
    integrator.step(1000)
    context.getState(getEnergy=True)
    start = time.perf_counter()
    integrator.step(steps)
    energy = context.getState(getEnergy=True).getPotentialEnergy()._value / len(x)
    w.report(f"openmm-{precision}", name, len(x), steps / (time.perf_counter() - start), f"U/N {energy:.3f} kJ/mol")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--precision", default="mixed")
    parser.add_argument("names", nargs="+", choices=w.SIZES)
    args = parser.parse_args()
    for workload in args.names:
        run(workload, args.precision)
