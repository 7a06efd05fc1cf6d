"""Times LAMMPS and jostle's CPU engine from the same start, with as many MPI ranks as threads.

It needs `pip install lammps mpich numpy`. The chains and the copper potential are those that come with LAMMPS.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import workloads as w

PACKAGE = Path(sysconfig.get_path("platlib")) / "lammps"
SUPPLIED = PACKAGE / "share" / "lammps" / "bench"
WARM_UP = 100
# LAMMPS has several versions of its styles, and which is the fastest depends on the system.
STYLES = {"plain": [], "OPT": ["-suffix", "opt"], "OPENMP": ["-suffix", "omp"]}


@dataclass
class Programs:
    """Runs both programs in one folder."""

    jostle: Path
    cores: int
    folder: Path

    def call(self, *command: str | Path) -> str:
        settings = {
            "RAYON_NUM_THREADS": str(self.cores),
            "OMP_NUM_THREADS": "1",
            "LD_LIBRARY_PATH": str(Path(sys.prefix) / "lib"),
            # The ranks share memory, and need no network.
            "UCX_TLS": "self,sm",
            "FI_PROVIDER": "shm",
        }
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | settings, check=False, capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(f"{command[0]} failed:\n{done.stdout[-1500:]}{done.stderr[-1500:]}")
        return done.stdout

    def run_lammps(self, script: str, *flags: str) -> str:
        (self.folder / "in.lammps").write_text(script)
        launcher = [str(Path(sys.prefix) / "bin" / "mpiexec.gforker"), "-n", str(self.cores)]
        return self.call(*launcher, PACKAGE / "lmp", "-in", "in.lammps", "-log", "none", "-nocite", *flags)

    def run_jostle(self, command: str, fields: str, *flags: str) -> Any:
        scene = f'Scene(version: 1, particles: [File(path: "start.data")], output: [], {fields})'
        (self.folder / "scene.ron").write_text(scene)
        return json.loads(self.call(self.jostle, command, "scene.ron", "--device", "reference", "--json", *flags))


@dataclass
class Case:
    """One system, whose start is in start.data."""

    # LAMMPS's commands: all that decides the forces, and then the dynamics.
    forces: str
    dynamics: str
    # The same as fields of a scene.
    scene: str
    steps: int
    # How far the two potential energies of the start may differ.
    agreement: float = 1e-7
    note: str = ""


def crystal(units: str, lattice: float, mass: float, temperature: float) -> str:
    """Commands that write 32,000 atoms on an fcc lattice."""
    return f"""units {units}\nlattice fcc {lattice}\nregion all block 0 20 0 20 0 20\ncreate_box 1 all
        create_atoms 1 box\nmass 1 {mass}\nvelocity all create {temperature} 1 loop geom\nwrite_data start.data\n"""


def lj(programs: Programs) -> Case:
    """As LAMMPS's in.lj, whose lists are built every 20 steps whether or not they have missed pairs."""
    programs.run_lammps(crystal("lj", w.LJ_DENSITY, 1, 1.44))
    return Case(
        forces="units lj\nread_data start.data\npair_style lj/cut 2.5\npair_coeff * * 1 1\n",
        dynamics="neighbor 0.3 bin\nneigh_modify every 20 delay 0 check no\nfix move all nve\ntimestep 0.005\n",
        scene="""units: Lj, forces: [LennardJones(cutoff: 2.5, coeffs: { ("1", "1"): (epsilon: 1, sigma: 1) })],
            run: [Nve(steps: 1, dt: 0.005)]""",
        steps=300,
    )


def chain(programs: Programs) -> Case:
    """As LAMMPS's in.chain."""
    shutil.copy(SUPPLIED / "data.chain", programs.folder / "start.data")
    return Case(
        forces="""units lj\natom_style bond\nspecial_bonds fene\nread_data start.data
            pair_style lj/cut 1.12\npair_coeff * * 1 1\npair_modify shift yes
            bond_style fene\nbond_coeff * 30 1.5 1 1\n""",
        dynamics="""neighbor 0.4 bin\nneigh_modify every 1 delay 1
            fix move all nve\nfix heat all langevin 1 1 10 1\ntimestep 0.012\n""",
        scene="""units: Lj, special_bonds: (pair: (0, 1, 1)), forces: [
            LennardJones(cutoff: 1.12, shift: true, coeffs: { ("1", "1"): (epsilon: 1, sigma: 1) }),
            FeneBond(coeffs: { "1": (k: 30, r0: 1.5, epsilon: 1, sigma: 1) })],
            run: [Langevin(steps: 1, dt: 0.012, temperature: 1, tau: 10)]""",
        steps=600,
    )


def eam(programs: Programs) -> Case:
    """As LAMMPS's in.eam."""
    shutil.copy(SUPPLIED / "Cu_u3.eam", programs.folder)
    programs.run_lammps(crystal("metal", 3.615, 63.55, 1600))
    return Case(
        forces="units metal\nread_data start.data\npair_style eam\npair_coeff 1 1 Cu_u3.eam\n",
        dynamics="neighbor 1 bin\nneigh_modify every 1 delay 5 check yes\nfix move all nve\ntimestep 0.005\n",
        scene="""units: Metal, forces: [Eam(path: "Cu_u3.eam", elements: { "1": "Cu" })],
            run: [Nve(steps: 1, dt: 0.005)]""",
        steps=150,
    )


def write_water(path: Path) -> None:
    """24,000 atoms of SPC/E on a lattice, in ångströms."""
    positions, box = (10 * value for value in w.water(20))
    count = len(positions)
    lines = ["water", f"{count} atoms", f"{2 * count // 3} bonds", f"{count // 3} angles"]
    lines += ["2 atom types", "1 bond types", "1 angle types"]
    lines += [f"0 {length} {axis}lo {axis}hi" for axis, length in zip("xyz", box, strict=True)]
    lines += ["\nMasses\n", "1 15.9994", "2 1.008", "\nAtoms # full\n"]
    for i, (x, y, z) in enumerate(positions.tolist()):
        lines.append(f"{i + 1} {i // 3 + 1} {'2 0.4238' if i % 3 else '1 -0.8476'} {x} {y} {z}")
    oxygens = range(1, count, 3)
    lines += ["\nBonds\n", *(f"{2 * (o // 3) + h} 1 {o} {o + h}" for o in oxygens for h in (1, 2))]
    lines += ["\nAngles\n", *(f"{o // 3 + 1} 1 {o + 1} {o} {o + 2}" for o in oxygens)]
    path.write_text("\n".join(lines) + "\n")


def water(programs: Programs) -> Case:
    """Rigid SPC/E. LAMMPS gets the loosest PPPM whose forces are as accurate as those of jostle's PME at 5e-4."""

    def forces(accuracy: float, cutoff: float = 9) -> str:
        return f"""units real\natom_style full\nread_data start.data\npair_style lj/cut/coul/long 9 {cutoff}
            pair_coeff * * 0 1\npair_coeff 1 1 0.15535 3.166\nkspace_style pppm {accuracy}
            bond_style zero\nbond_coeff 1 {10 * w.OH_NM}\nangle_style zero\nangle_coeff 1 {w.HOH_DEGREES}\n"""

    def dynamics(tau: float) -> str:
        return f"""neighbor 2 bin\nneigh_modify every 1 delay 0 check yes\nfix move all nve
            fix heat all langevin 300 300 {tau} 1\nfix rigid all shake 1e-4 20 0 b 1 a 1\ntimestep 2\n"""

    def lammps_forces(commands: str) -> np.ndarray:
        dump = "write_dump all custom forces.txt fx fy fz modify sort id format float %.15g"
        programs.run_lammps(f"{commands}run 0\n{dump}\n")
        return np.loadtxt(programs.folder / "forces.txt", skiprows=9)

    write_water(programs.folder / "start.data")
    programs.run_lammps(f"{forces(1e-3)}{dynamics(20)}run 200\nwrite_data start.data nocoeff\n")
    scene = f"""units: Real, forces: [
        LennardJones(cutoff: 9, mix: Geometric, coeffs: {{
            ("1", "1"): (epsilon: 0.15535, sigma: 3.166), ("2", "2"): (epsilon: 0, sigma: 1) }}),
        Coulomb(cutoff: 9, method: Pme(tolerance: 5e-4)),
        HarmonicBond(coeffs: {{ "1": (k: 0, r0: {10 * w.OH_NM}) }}),
        HarmonicAngle(coeffs: {{ "1": (k: 0, theta0: {w.HOH_DEGREES}) }})],
        constraints: [RigidWater], run: [Langevin(steps: 1, dt: 2, temperature: 300, tau: 1000)]"""
    exact = lammps_forces(f"{forces(1e-7, 13)}pair_modify table 0\n")

    def error(found: np.ndarray) -> float:
        return float(np.linalg.norm(found - exact) / np.linalg.norm(exact))

    own = error(np.array(programs.run_jostle("energy", scene)["forces"]))
    for accuracy in (1e-4 * 0.9**rung for rung in range(30)):
        theirs = error(lammps_forces(forces(accuracy)))
        if theirs <= own:
            note = f"force errors {own:.1e} and {theirs:.1e}, with pppm {accuracy:.1e}"
            return Case(forces(accuracy), dynamics(1000), scene, steps=100, agreement=1e-3, note=note)
    sys.exit(f"no PPPM is as accurate as {own:.1e}")


CASES: dict[str, Callable[[Programs], Case]] = {"lj": lj, "chain": chain, "eam": eam, "water": water}


def compare(name: str, programs: Programs, repeats: int) -> None:
    case = CASES[name](programs)
    printing = 'thermo_style custom pe\nthermo_modify norm no\nrun 0\nprint "energy $(pe:%.15g)"\n'
    expected = float(re.findall(r"^energy (\S+)", programs.run_lammps(case.forces + printing), re.MULTILINE)[-1])
    found = programs.run_jostle("energy", case.scene)["potential"]
    if not abs(found / expected - 1) <= case.agreement:
        sys.exit(f"{name}: the two simulate different systems, with energies of {found} and {expected}")

    script = f"{case.forces}{case.dynamics}run {WARM_UP}\nrun {case.steps}\n"
    rates: dict[str, list[float]] = {program: [] for program in ("jostle", *STYLES)}
    for _ in range(repeats):
        timed = programs.run_jostle("bench", case.scene, "--warm-up", str(WARM_UP), "--steps", str(case.steps))
        rates["jostle"].append(timed["steps_per_second"])
        for styles, flags in STYLES.items():
            seconds, ranks = re.findall(r"Loop time of (\S+) on (\d+) procs", programs.run_lammps(script, *flags))[-1]
            if int(ranks) != programs.cores:
                sys.exit(f"LAMMPS ran on {ranks} ranks in place of {programs.cores}")
            rates[styles].append(case.steps / float(seconds))
    speeds = "  ".join(f"{program} {min(values):.1f} to {max(values):.1f}" for program, values in rates.items())
    ratio = max(rates["jostle"]) / max(max(rates[styles]) for styles in STYLES)
    print(f"{name:6} {programs.cores} cores  ratio {ratio:.2f}  steps/s: {speeds}  {case.note}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jostle", type=Path, default="target/release/jostle", help="the binary")
    parser.add_argument("--cores", type=int, default=os.cpu_count(), help="threads of jostle, and ranks of LAMMPS")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each, of which the fastest counts")
    parser.add_argument("names", nargs="*", default=list(CASES), help=f"some of: {', '.join(CASES)}")
    args = parser.parse_args()
    if unknown := set(args.names) - set(CASES):
        parser.error(f"there is no case {min(unknown)}")
    if min(args.cores, args.repeats) < 1:
        parser.error("--cores and --repeats must be at least 1")
    for needed in (args.jostle, PACKAGE / "lmp"):
        if not needed.is_file():
            parser.error(f"{needed} does not exist")
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            compare(name, Programs(args.jostle.resolve(), args.cores, Path(scratch)), args.repeats)
