"""The protein workloads: protein.py prepare PDB FOLDER, then protein.py gromacs FOLDER WORKLOAD... (gmx on PATH).

PDB is DHFR in water, as in the JAC benchmark: `5dfr_solv-cube_equil.pdb` of OpenMM's examples. `prepare` needs OpenMM
and ParmEd, and writes the system for GROMACS and a scene for `jostle bench` for each workload.
"""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import workloads as w

EDGE = 6.223
# By name: the copies along each edge, the timed steps, and whether the pressure is held.
SIZES = {"dhfr-24k": (1, 10000, False), "dhfr-24k-npt": (1, 10000, True), "dhfr-636k": (3, 1000, False)}
OPTIONS = """cutoff-scheme=Verlet\nnstcalcenergy=1000\nnstenergy=0\nnstlog=0\ncomm-mode=none\ngen-vel=yes\ngen-seed=1
coulombtype=PME\nrvdw=0.9\nrcoulomb=0.9\ngen-temp=300\nconstraints=h-bonds\ndispcorr=EnerPres\ndt=0.002
tcoupl=v-rescale\ntc-grps=System\ntau-t=1\nnsttcouple=100\nref-t=300\n"""
BAROSTAT = "pcoupl=C-rescale\ntau-p=5\nref-p=1\ncompressibility=4.5e-5\nnstpcouple=100\n"


def scene(side: int, steps: int, barostat: bool, system: str = "dhfr.xml", dt: float = 0.002, more: str = "") -> str:
    bath = f"steps: {steps}, dt: {dt}, temperature: 300, tau: 1"
    stage = f"Npt({bath}, pressure: 1, tau_p: 5, compressibility: 4.5e-5)" if barostat else f"Langevin({bath})"
    particles = f'OpenMm(system: "{system}", positions: "dhfr.pdb", replicate: {(side,) * 3})'
    return (
        f"Scene(version: 1, units: Md, particles: [{particles}],{more} velocities: Temperature(300), run: [{stage}])\n"
    )


def prepare(structure: Path, folder: Path) -> None:
    import openmm as mm
    import parmed
    from openmm import app

    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(structure, folder / "dhfr.pdb")
    pdb, field = app.PDBFile(str(structure)), app.ForceField("amber99sb.xml", "tip3p.xml")
    np.save(folder / "dhfr.npy", pdb.getPositions(asNumpy=True).value_in_unit(mm.unit.nanometer))
    common = {"nonbondedMethod": app.PME, "nonbondedCutoff": 0.9, "removeCMMotion": False}
    for name, held in [("dhfr.xml", app.HBonds), ("all-bonds.xml", app.AllBonds)]:
        system = field.createSystem(pdb.topology, constraints=held, **common)
        (folder / name).write_text(mm.XmlSerializer.serialize(system))
    flexible = field.createSystem(pdb.topology, rigidWater=False, **common)
    parmed.openmm.load_topology(pdb.topology, flexible).save(str(folder / "dhfr.top"), overwrite=True)

    scenes = {name: scene(*size) for name, size in SIZES.items()}
    scenes["dhfr-all-bonds"] = scene(1, 10000, False, system="all-bonds.xml")
    scenes["dhfr-4fs"] = scene(1, 10000, False, dt=0.004, more=" hydrogen_mass: 3.024,")
    for name, text in scenes.items():
        (folder / f"{name}.ron").write_text(text)


def time_gromacs(name: str, prepared: Path, folder: Path) -> None:
    side, steps, barostat = SIZES[name]
    head, molecules = (prepared / "dhfr.top").read_text().split("[ molecules ]")
    (folder / "topol.top").write_text(f"{head}[ molecules ]{molecules * side**3}")
    shifts = np.indices((side,) * 3).reshape(3, -1).T * EDGE
    x = (shifts[:, None] + np.load(prepared / "dhfr.npy")).reshape(-1, 3)
    rows = "".join(f"{1:5}M    {'X':>5}{1:5}{a:8.3f}{b:8.3f}{c:8.3f}\n" for a, b, c in x.tolist())
    (folder / "conf.gro").write_text(f"{name}\n{len(x)}\n{rows}{f'{EDGE * side} ' * 3}\n")
    (folder / "grompp.mdp").write_text(f"{OPTIONS}{BAROSTAT if barostat else ''}nsteps={steps + 1000}\n")

    def gmx(arguments: str) -> str:
        command = ["gmx", "-nobackup", *arguments.split()]
        done = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr[-1500:])
        return done.stderr

    gmx("grompp -maxwarn 3")
    run = "mdrun -ntmpi 1 -nb gpu -pme gpu -bonded gpu -update gpu -notunepme -noconfout -resetstep 1000 -nstlist"
    daily = {every: float(re.findall(r"Performance:\s+(\S+)", gmx(f"{run} {every}"))[0]) for every in (100, 200)}
    best = max(daily, key=daily.__getitem__)
    w.report("gromacs", name, len(x), daily[best] * 1000 / 0.002 / 86400, f"best list interval {best}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["prepare", pdb_path, out]:
            prepare(Path(pdb_path), Path(out))
        case ["gromacs", source, *names]:
            for workload in names:
                with tempfile.TemporaryDirectory() as scratch:
                    time_gromacs(workload, Path(source), Path(scratch))
        case _:
            sys.exit(__doc__)
