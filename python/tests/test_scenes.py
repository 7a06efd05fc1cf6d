"""Scenes from Python's values."""

import pickle
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import jostle
import jostle.scene as s


def test_values_give_the_bits_of_the_same_text(melt):
    Path("melt.ron").write_text("""(version: 1, units: Lj, params: {"T": 1}, species: {"A": (mass: 1)},
        particles: [Lattice(kind: Fcc, density: 0.8, repeat: (4, 4, 4), species: "A")], velocities: Temperature("T"),
        forces: [LennardJones(cutoff: 2.5, shift: true, coeffs: {("A", "A"): (epsilon: 1, sigma: 1)})],
        run: [Langevin(steps: 30, dt: 0.004, temperature: (1, 2), tau: 1, frozen: Ids(from: 1, to: 9))])""")
    stage = s.Langevin(steps=np.int64(30), dt=0.004, temperature=(1, 2), tau=1, frozen=s.Ids(from_=1, to=9))
    built = melt(params={"T": 1}, velocities=s.Temperature("T"), run=[stage])
    both = [jostle.load(scene, params={"T": 0.5}, device="reference") for scene in ("melt.ron", built)]
    assert both[0].observe().temperature == pytest.approx(0.5)
    for simulation in both:
        simulation.run()
    assert both[0].step == 30 and (both[0].positions == both[1].positions).all()


def test_every_word_in_the_scenes_of_the_repository_is_a_class(repository):
    paths = [*repository.glob("scenes/**/*.ron"), *repository.glob("tests/reference/*/scene.ron")]
    texts = [re.sub(r'r#".*?"#|"[^"]*"|//[^\n]*', "", path.read_text(), flags=re.DOTALL) for path in paths]
    words = {word for text in texts for word in re.findall(r"\b[A-Z]\w*\b(?!:)", text)}
    assert len(words) > 80 and words - {"None", "Some"} <= set(s.__all__)
    assert "density: Particles in a unit of volume." in s.Lattice.__doc__ and "steps:" in s.Nve.__doc__


def test_the_stub_is_up_to_date(repository):
    written = runpy.run_path(repository / "python/tools/write_stub.py")["stub"]()
    assert written == (repository / "python/jostle/scene.pyi").read_text(), "run python/tools/write_stub.py into it"


def test_arrays_build_a_molecule_in_the_units_of_the_scene():
    pair = jostle.Frame([[0, 0, 0], [1.5, 0, 0]], ["C", "O"], bonds=jostle.Tuples([[0, 1]], "b"), units="Real")
    spring = s.HarmonicBond(coeffs={"b": {"k": 1000, "r0": 0.1}})
    simulation = jostle.load(s.Scene(units=s.Md, particles=[pair], forces=[spring]), device="reference")
    assert simulation.observe().potential == pytest.approx(0.5 * 1000 * 0.05**2)
    frame = simulation.frame()
    assert frame.masses == pytest.approx([12.011, 15.999]) and list(frame.species) == ["C", "O"]


@pytest.mark.parametrize(
    ("fields", "field", "cause"),
    [
        ({"run": [s.Nve(steps=1, dt=0.1), s.Nve(steps=1, dt=-1)]}, "run[1].dt", "positive"),
        ({"run": [s.Nve(steps=1, dt=float("nan"))]}, "run[0].dt", "positive"),
        ({"run": [s.Nve(steps=1, td=1)]}, "run[0].td", "unknown field"),
        ({"run": [s.Nve(steps=1, dt=object())]}, "run[0].dt", "cannot hold"),
        ({"run": [s.Nve(**{"dt: 1, steps": 1})]}, "run[0]", "no name"),
        ({"species": {"A": {"mass": -1}}}, "species['A']['mass']", "positive"),
        ({"units": "Lj"}, "units", "without quotes"),
    ],
)
def test_an_error_names_its_field(melt, fields, field, cause):
    with pytest.raises(jostle.InputError, match=cause) as caught:
        jostle.load(melt(**fields), device="reference")
    assert (caught.value.field, caught.value.path) == (field, None)
    assert str(pickle.loads(pickle.dumps(caught.value))).startswith(f"{field}: ")


def test_an_error_in_a_file_names_its_line():
    Path("bad.ron").write_text("(version: 1,\n units: Furlongs, particles: [])")
    with pytest.raises(jostle.InputError) as caught:
        jostle.load("bad.ron")
    assert (caught.value.path.name, caught.value.line, caught.value.column) == ("bad.ron", 2, 9)


def test_a_warning_names_its_field_and_the_line_of_the_caller(melt):
    with pytest.warns(jostle.SceneWarning, match=r"selections\['none'\]: .*no particle") as caught:
        jostle.load(melt(selections={"none": s.Ids([999])}), device="reference")
    assert caught[0].filename == __file__


def test_text_stays_text(melt):
    name = 'a"), Gravity(\\ é'
    scene = melt(forces=[s.CustomExternal(energy="1", name=name)])
    assert jostle.load(scene, device="reference").observe().terms == {name: 256}


@pytest.mark.parametrize(
    "fields",
    [
        {"positions": [[0, 0]]},
        {"positions": [[0, 0, np.inf], [0, 0, 0]]},
        {"species": ["A"] * 3},
        {"masses": [1]},
        {"masses": [1, -1]},
        {"ids": [2, 2]},
        {"ids": [-1, 2]},
        {"images": [[0.5, 0, 0]] * 2},
        {"orientations": np.zeros((2, 4))},
        {"bonds": jostle.Tuples([[0, 2]], "b")},
        {"bonds": jostle.Tuples([[0, 0]], "b")},
        {"units": "Real"},
    ],
)
def test_a_bad_frame_is_refused(fields):
    frame = jostle.Frame(**{"positions": [[0, 0, 0], [1, 0, 0]], "species": "A"} | fields)
    with pytest.raises(jostle.InputError):
        jostle.load(s.Scene(units=s.Lj, particles=[frame]), device="reference")


def test_the_command_comes_with_the_package():
    command = Path(sys.executable).with_name("jostle")
    assert subprocess.run([command, "check", "melt"], capture_output=True, check=False).returncode == 0
    refused = subprocess.run([command, "run", "missing.ron"], capture_output=True, check=False)
    assert refused.returncode == 2 and b"no such file" in refused.stderr
