"""Every Python snippet of the manual, and the examples."""

import os
import re
import subprocess
import sys
from pathlib import Path

import parmed
import pytest
from openmm import app

ROOT = Path(__file__).parents[2]
PAGES = [path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```python" in path.read_text()]
WELLS = """(version: 1, units: Lj, params: {"k": 1}, replicas: (params: {"k": [1, 2, 3, 4, 5, 6, 7, 8]}),
    species: {"A": ()}, particles: [Random(count: 2, density: 0.1, species: "A")],
    forces: [CustomExternal(energy: "k*x1^2")], run: [Langevin(steps: 4000, dt: 0.05, temperature: 1, tau: 0.5)],
    output: [FreeEnergy(path: "free-energy.csv", every: 20)])"""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def python(*words):
    done = subprocess.run(
        [sys.executable, *words], capture_output=True, text=True, check=False, env=os.environ | {"MPLBACKEND": "agg"}
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def write_what_a_reader_has(page):
    if page.name == "tutorial.md":
        scene = blocks(page, "ron")[0]
        Path("argon.ron").write_text(scene)
        python("-m", "jostle", "run", "argon.ron", "--out", "results", "--steps", "400")
    elif page.name == "command-line.md":
        scene = blocks(ROOT / "docs/tutorial.md", "ron")[0]
        Path("argon.ron").write_text(scene)
        python("-m", "jostle", "run", "argon.ron", "--steps", "400")
    elif page.name == "studies.md":
        Path("wells.ron").write_text(WELLS)
        python("-m", "jostle", "run", "wells.ron")
    elif page.name != "README.md":
        model, field = app.Modeller(app.Topology(), []), app.ForceField("tip3p.xml")
        model.addSolvent(field, boxSize=(2, 2, 2))
        system = field.createSystem(model.topology, app.PME, 0.9, rigidWater=False)
        structure = parmed.openmm.load_topology(model.topology, system, model.positions)
        for name in ("conf.gro", "topol.top"):
            structure.save(name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_snippets_of_a_page_run_one_after_the_other(page):
    write_what_a_reader_has(page)
    Path("snippets.py").write_text("\n".join(blocks(page, "python")))
    python("snippets.py")


@pytest.mark.parametrize(
    ("name", "arguments", "printed"),
    [
        ("glass", ["400"], ""),
        ("rmsd", [str(Path(app.__file__).with_name("data") / "test.pdb"), "20"], ""),
        # Cowley, Phys. Rev. Lett. 60, 2379 (1988).
        ("silicon", [], "C11 = 151.4, C12 = 76.4, C44 = 56.4 GPa"),
    ],
)
def test_an_example_ends_in_a_plot(name, arguments, printed):
    assert printed in python(ROOT / f"python/examples/{name}.py", *arguments)
    assert Path(f"{name}.png").stat().st_size > 10_000
