"""Prints what gsd, MDAnalysis and ASE find in the files `a.*` of a folder, and writes files of theirs there."""

import json
import os
import sys
import warnings

import ase
import ase.io
import ase.units
import gsd.hoomd
import MDAnalysis
import numpy as np

warnings.simplefilter("ignore")
os.chdir(sys.argv[1])


def with_gsd():
    with gsd.hoomd.open("a.gsd") as file:
        frame, count = file[-1], len(file)
    frame.validate()
    lx, ly, lz, xy, xz, yz = frame.configuration.box
    cell = np.array([[lx, 0, 0], [xy * ly, ly, 0], [xz * lz, yz * lz, lz]])
    particles = frame.particles
    assert np.abs(particles.position @ np.linalg.inv(cell)).max() <= 0.5
    assert particles.type_shapes[2]["type"] == "Ellipsoid"
    return {
        "frames": count,
        "step": frame.configuration.step,
        "cell": cell,
        "unwrapped": True,
        "positions": particles.position + particles.image @ cell,
        "velocities": particles.velocity,
        "forces": frame.log["particles/force"],
        "energies": frame.log["particles/energy"],
        "masses": particles.mass,
        "charges": particles.charge,
        "names": [particles.types[index] for index in particles.typeid],
        "bonds": frame.bonds.group,
        "orientation": particles.orientation,
        "angmom": particles.angmom,
    }


def with_mdanalysis(*files, keys="", **options):
    universe = MDAnalysis.Universe(*files, **options)
    step = universe.trajectory[-1]
    seen = {"frames": len(universe.trajectory), "time": round(float(step.time), 4)}
    seen.update(cell=step.triclinic_dimensions, positions=step.positions)
    for key in keys.split():
        seen[key] = universe.bonds.indices if key == "bonds" else getattr(universe.atoms, key)
    return seen


def with_ase(name, unwrapped=False, getters=None, **options):
    frames = ase.io.read(name, index=":", **options)
    atoms = frames[-1]
    seen = {"frames": len(frames), "cell": atoms.cell[:], "positions": atoms.positions, "unwrapped": unwrapped}
    return seen | {key: get(atoms) for key, get in (getters or {}).items()}


def write_theirs():
    cell = [[6, 0, 0], [1, 7, 0], [0, 0, 8]]
    first = ase.Atoms("CuO", positions=[[0, 0, 0], [1, 1, 1]], cell=cell, pbc=True)
    last = first.copy()
    last.positions[1] = [1, 2, 1.5]
    velocities = np.array([[0, 0, 0], [0, 3, 0]])
    last.set_velocities(velocities / (1000 * ase.units.fs))
    ase.io.write("ase.xyz", [first, last])
    ase.io.write("ase.pdb", [first, last])
    ase.io.write("ase.data", last, format="lammps-data", masses=True, velocities=True, atom_style="charge")
    with gsd.hoomd.open("theirs.gsd", "w") as file:
        # A frame that repeats the first is written as no chunks at all.
        for atoms in [first] * 20 + [last]:
            frame = gsd.hoomd.Frame()
            frame.configuration.box = [6, 7, 8, 1 / 7, 0, 0]
            particles = frame.particles
            particles.N, particles.types, particles.typeid = 2, ["Cu", "O"], [0, 1]
            particles.position, particles.velocity, particles.mass = atoms.positions, velocities, atoms.get_masses()
            file.append(frame)
    universe = MDAnalysis.Universe.empty(2, trajectory=True)
    with MDAnalysis.Writer("theirs.dcd", 2) as writer:
        for atoms in (first, last):
            universe.atoms.positions, universe.dimensions = atoms.positions, atoms.cell.cellpar()
            writer.write(universe.atoms)


FORCES = {"forces": ase.Atoms.get_forces}
MASSES = {"masses": ase.Atoms.get_masses}
EXTENDED = {
    "velocities": lambda atoms: atoms.arrays["velo"],
    "names": lambda atoms: atoms.arrays["name"],
    "energies": ase.Atoms.get_potential_energies,
    "charges": ase.Atoms.get_charges,
}
SEEN = {
    "gsd": with_gsd(),
    "mdanalysis gsd": with_mdanalysis("a.gsd", keys="masses charges bonds"),
    "mdanalysis dump": with_mdanalysis("a.dump", keys="velocities forces", format="LAMMPSDUMP"),
    "mdanalysis dcd": with_mdanalysis("a.xyz", "a.dcd"),
    "mdanalysis pdb": with_mdanalysis("a.pdb", keys="bonds"),
    "mdanalysis data": with_mdanalysis("a.data", keys="masses charges velocities bonds", convert_units=False),
    "ase xyz": with_ase("a.xyz", getters=FORCES | MASSES | EXTENDED),
    "ase xyz.gz": with_ase("a.xyz.gz"),
    "ase dump": with_ase("a.dump", getters=FORCES, format="lammps-dump-text"),
    "ase pdb": with_ase("a.pdb"),
    "ase data": with_ase("a.data", unwrapped=True, getters=MASSES, format="lammps-data"),
}
for reader in ("mdanalysis dcd", "mdanalysis pdb", "ase pdb"):
    SEEN[reader]["whole"] = True
# gsd keeps its box in tilt factors, which MDAnalysis takes for cosines.
SEEN["mdanalysis gsd"]["cell"] = SEEN["gsd"]["cell"]
write_theirs()
print(json.dumps(SEEN, default=lambda array: array.tolist()))
