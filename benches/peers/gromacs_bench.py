"""Times GROMACS with everything it can put on the GPU: gromacs_bench.py WORKLOAD... (lj and water; gmx on PATH)."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

import workloads as w

COMMON = "cutoff-scheme=Verlet\nnstcalcenergy=1000\nnstenergy=0\nnstlog=0\ncomm-mode=none\ngen-vel=yes\ngen-seed=1\n"
ARGON = f"""[defaults]\n1 2\n[atomtypes]\nAR {w.MASS} 0 A {w.SIGMA} {w.EPSILON}
[moleculetype]\nM 0\n[atoms]\n1 AR 1 M AR 1 0\n"""
SPCE = """[defaults]\n1 2\n[atomtypes]\nOW 15.9994 0 A 0.3166 0.650\nHW 1.008 0 A 0 0
[moleculetype]\nM 2\n[atoms]\n1 OW 1 M OW 1 -0.8476\n2 HW 1 M HW1 1 0.4238\n3 HW 1 M HW2 1 0.4238
[settles]\n1 1 0.1 0.16330\n[exclusions]\n1 2 3\n2 1 3\n3 1 2\n"""


def run(name: str, folder: Path) -> None:
    size, steps = w.SIZES[name]
    if name.startswith("lj"):
        x, box = (value * w.SIGMA for value in w.lj(size))
        names, topology, dt, flags = ["AR"], ARGON, 0.005 * w.TAU, []
        options = f"rvdw=0.85\nrcoulomb=0.85\ngen-temp={1.44 * w.KELVIN}\n"
        # Without a thermostat GROMACS sizes its list for 1% drift; this is its usual tolerance instead.
        options += f"tcoupl=v-rescale\ntc-grps=System\ntau-t=100\nnsttcouple=100\nref-t={0.72 * w.KELVIN}\n"
    else:
        x, box = w.water(size)
        names, topology, dt, flags = ["OW", "HW1", "HW2"], SPCE, 0.002, ["-pme", "gpu", "-notunepme"]
        options = "coulombtype=PME\nrvdw=0.9\nrcoulomb=0.9\ngen-temp=300\n"
        options += "tcoupl=v-rescale\ntc-grps=System\ntau-t=0.5\nnsttcouple=100\nref-t=300\n"
    rows = "".join(
        f"{1:5}M    {names[i % len(names)]:>5}{1:5}{a:8.3f}{b:8.3f}{c:8.3f}\n" for i, (a, b, c) in enumerate(x.tolist())
    )
    (folder / "conf.gro").write_text(f"{name}\n{len(x)}\n{rows}{box[0]} {box[1]} {box[2]}\n")
    (folder / "topol.top").write_text(f"{topology}[system]\n{name}\n[molecules]\nM {len(x) // len(names)}\n")
    (folder / "grompp.mdp").write_text(f"{COMMON}{options}dt={dt}\nnsteps={steps + 1000}\n")

    def gmx(*arguments: str) -> str:
        done = subprocess.run(["gmx", "-nobackup", *arguments], cwd=folder, check=False, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr[-1500:])
        return done.stderr

    gmx("grompp", "-maxwarn", "3")
    rates = {}
    for interval in ("50", "100", "200"):
        log = gmx(
            "mdrun",
            "-ntmpi",
            "1",
            "-nb",
            "gpu",
            "-update",
            "gpu",
            "-noconfout",
            "-resetstep",
            "1000",
            "-nstlist",
            interval,
            *flags,
        )
        rates[interval] = float(re.findall(r"Performance:\s+(\S+)", log)[0]) * 1000 / dt / 86400
    best = max(rates, key=rates.__getitem__)
    w.report("gromacs", name, len(x), rates[best], f"best list interval {best}")


if __name__ == "__main__":
    for workload in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as scratch:
            run(workload, Path(scratch))
