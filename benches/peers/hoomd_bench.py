"""Times HOOMD-blue on the GPU: hoomd_bench.py WORKLOAD... (lj and polymer)."""

import sys

import hoomd
import workloads as w
from hoomd import md


def run(name: str) -> None:
    size, steps = w.SIZES[name]
    is_lj = name.startswith("lj")
    x, box, *bonds = w.lj(size) if is_lj else w.polymer(size)
    start = hoomd.Snapshot()
    start.configuration.box = [*box, 0, 0, 0]
    start.particles.N, start.particles.types = len(x), ["A"]
    start.particles.position[:] = x - box / 2 + 0.1
    cells = md.nlist.Cell(buffer=0.4)
    pair = md.pair.LJ(cells, default_r_cut=2.5 if is_lj else 2 ** (1 / 6))
    pair.params["A", "A"] = {"epsilon": 1, "sigma": 1}
    forces, everything = [pair], hoomd.filter.All()
    if is_lj:
        method = md.methods.ConstantVolume(everything)
    else:
        start.bonds.N, start.bonds.types = len(bonds[0]), ["A"]
        start.bonds.group[:] = bonds[0]
        fene = md.bond.FENEWCA()
        fene.params["A"] = {"k": 30, "r0": 1.5, "epsilon": 1, "sigma": 1, "delta": 0}
        forces.append(fene)
        method = md.methods.Langevin(everything, kT=1, default_gamma=0.5)
    simulation = hoomd.Simulation(hoomd.device.GPU(), seed=1)
    simulation.create_state_from_snapshot(start)
    simulation.state.thermalize_particle_momenta(everything, 1.44 if is_lj else 1)
    simulation.operations.integrator = md.Integrator(0.005 if is_lj else 0.01, methods=[method], forces=forces)
    for _ in range(12):
        simulation.run(1000)
        if simulation.operations.is_tuning_complete:
            break
    rates = {}
    for skin in (0.3, 0.4, 0.5, 0.6):
        cells.buffer = skin
        simulation.run(steps // 2)
        rates[skin] = simulation.tps
    best = max(rates, key=rates.__getitem__)
    w.report(
        "hoomd",
        name,
        len(x),
        rates[best],
        f"best skin {best}, U/N {pair.energy / len(x):.3f}, {hoomd.version.floating_point_precision}",
    )


if __name__ == "__main__":
    for workload in sys.argv[1:]:
        run(workload)
