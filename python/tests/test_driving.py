"""Running, looking and changing."""

import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pandas
import PIL.Image
import pytest

import jostle
import jostle.scene as s


def test_how_steps_are_split_and_watched_changes_no_bit(melt, device):
    whole, parts = (jostle.load(melt(), device=device) for _ in range(2))
    whole.run()
    seen = []
    parts.run(25)
    parts.run(every=20, call=lambda now: seen.append((now.step, now.positions, now.forces)))
    assert [own[0] for own in seen] == [40, 60, 80, 100]
    assert (whole.positions == seen[-1][1]).all() and (whole.frame().positions == seen[-1][1]).all()
    pandas.testing.assert_frame_equal(pandas.DataFrame(whole.log), pandas.DataFrame(parts.log))


def test_motion_that_is_reversed_comes_back(melt, device):
    simulation = jostle.load(melt(), device=device)
    start = simulation.frame().unwrapped
    simulation.run(50)
    assert np.abs(simulation.frame().unwrapped - start).max() > 0.2
    simulation.velocities = -simulation.velocities
    simulation.run(50)
    assert np.abs(simulation.frame().unwrapped - start).max() < 1e-4


def test_forces_are_the_slope_of_the_energy_at_positions_that_were_set(melt, device):
    simulation = jostle.load(melt(), device=device, precision="double")
    simulation.run(20)
    start, force, energies = simulation.positions, simulation.forces[7, 1], []
    for shift in (-1e-5, 1e-5):
        moved = start.copy()
        moved[7, 1] += shift
        simulation.positions = moved
        energies.append(simulation.observe().potential)
    assert (energies[0] - energies[1]) / 2e-5 == pytest.approx(force, rel=1e-5)
    for wrong in (start[1:], start * np.nan, "near"):
        with pytest.raises(jostle.InputError, match="positions"):
            simulation.positions = wrong


def test_arrays_are_what_the_files_hold_as_soon_as_a_run_returns(melt):
    output = [s.Thermo(every=10, path="log.csv"), s.Msd(path="msd.csv", every=20), s.Rdf(path="g.csv", every=20)]
    simulation = jostle.load(melt(output=[*output, s.Trajectory(path="path.gsd", every=50)]), out="results")
    assert not os.listdir()
    for _ in range(2):
        simulation.run(50)
        for name, table in (simulation.measurements | {"log.csv": simulation.log}).items():
            pandas.testing.assert_frame_equal(
                pandas.DataFrame(table), pandas.read_csv(f"results/{name}"), check_dtype=False, check_like=True
            )
    assert [frame.step for frame in jostle.read("results/path.gsd")] == [0, 50, 100]
    simulation.close()
    again = jostle.load(melt(output=output), out="results")
    with pytest.raises(jostle.InputError, match="overwrite"):
        again.run(1)
    assert again.observe().step == 0


def test_a_checkpoint_resumes_bit_for_bit(melt, device):
    scene = melt(run=[s.Langevin(steps=60, dt=0.004, temperature=1, tau=1)], output=[s.Checkpoint(path="c", every=999)])
    with jostle.load(scene, device=device) as first:
        first.run(25)
        with pytest.raises(jostle.InputError, match="checkpoint"):
            first.remove_particles([1])
    with jostle.load(scene, device=device, resume="c") as second:
        assert second.step == 25
        second.run()
    whole = jostle.load(scene, device=device, out=None)
    whole.run()
    assert (whole.velocities == second.velocities).all()


def test_stages_that_are_given_later_run_as_those_of_a_scene(melt, device):
    stages = [
        s.Nve(steps=30, dt=0.004),
        s.Langevin(steps=30, dt=0.002, temperature=(1, 3), tau=0.5, frozen=s.Ids([1, 2])),
    ]
    planned, steered = jostle.load(melt(run=stages), device=device), jostle.load(melt(), device=device)
    planned.run()
    steered.run(30)
    steered.run(stages[1])
    assert (steered.step, steered.time) == (60, pytest.approx(0.18))
    assert np.abs(planned.velocities - steered.velocities).max() < 1e-3
    assert [stage["dynamics"] for stage in steered.averages] == [stage["dynamics"] for stage in planned.averages]
    with pytest.raises(jostle.InputError, match=r"run\[0\].dt"):
        steered.run(s.Nve(steps=1, dt=0))


def test_a_global_keeps_what_a_ramp_has_reached_until_it_is_set(melt, device):
    ramp = s.Nve(steps=100, dt=0.004, globals={"g": (0, 10)})
    simulation = jostle.load(melt(forces=[s.CustomExternal(energy="g", globals={"g": 0})], run=[ramp]), device=device)
    simulation.run(20)
    with pytest.raises(jostle.InputError, match="stage sets"):
        simulation.set_global("g", 1)
    simulation.run(s.Nve(steps=5, dt=0.004))
    assert (simulation.globals["g"], simulation.observe().potential) == pytest.approx((2, 2 * 256))
    simulation.set_global("g", 7)
    assert simulation.observe().potential == pytest.approx(7 * 256)


def test_particles_come_and_go_and_the_trajectory_follows(melt, device):
    simulation = jostle.load(melt(output=[s.Trajectory(path="path.xyz", every=5)]), device=device)
    simulation.run(5)
    before, place = simulation.observe().potential, simulation.positions[[9]]
    simulation.remove_particles([10])
    assert simulation.add_particles("A", place).tolist() == [257]
    assert simulation.observe().potential == pytest.approx(before, rel=1e-6)
    simulation.remove_particles(range(1, 7))
    simulation.run(5)
    assert [len(frame) for frame in jostle.read("path.xyz")] == [256, 256, 250]
    simulation.save("next.ron")
    assert jostle.load("next.ron").observe().potential == pytest.approx(simulation.observe().potential, rel=1e-5)

    measured = jostle.load(melt(output=[s.Msd(path="msd.csv", every=5)]), out=None)
    measured.run(5)
    with pytest.raises(jostle.InputError, match="msd.csv"):
        measured.remove_particles([1])
    assert len(measured) == 256


def test_a_blow_up_names_its_particles_and_a_shorter_step_goes_on(melt, device):
    simulation = jostle.load(melt(), device=device)
    simulation.run(10)
    start = simulation.frame()
    with pytest.raises(jostle.RunError) as caught:
        simulation.run(s.Nve(steps=50, dt=0.2))
    assert caught.value.particles
    simulation.set_state(positions=start.positions, velocities=start.velocities)
    simulation.run(s.Nve(steps=10, dt=0.004))
    assert simulation.observe().total == pytest.approx(simulation.log["total"][0], rel=5e-3)


def test_other_threads_go_on_and_ctrl_c_stops_between_steps(melt):
    simulation, whole = (jostle.load(melt(), device="reference") for _ in range(2))

    def interrupt():
        while simulation.step == 0:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.run(10**12)
    simulation.run(10)
    whole.run(simulation.step)
    assert (simulation.positions == whole.positions).all()


def soft(positions, box):
    """The energy, forces and virial of 10·(1.5 − r)³ between all pairs."""
    apart = positions[:, None] - positions
    apart -= box.lengths * np.round(apart / box.lengths)
    r = np.linalg.norm(apart, axis=2) + 9 * np.eye(len(positions))
    overlap = np.maximum(1.5 - r, 0)
    forces = (30 * overlap**2 / r)[..., None] * apart
    return 5 * (overlap**3).sum(), forces.sum(1), np.einsum("ija,ijb->ab", apart, forces) / 2


@pytest.mark.parametrize(
    "stage",
    [
        s.Nve(steps=25, dt=0.004),
        s.Npt(steps=25, dt=0.004, temperature=1, tau=0.1, pressure=3, tau_p=0.1, compressibility=0.05),
        s.Minimize(steps=15),
    ],
    ids=["nve", "npt", "minimize"],
)
def test_a_function_moves_particles_as_its_formula_does(melt, device, stage):
    start = jostle.load(melt(), device="reference")
    start.run(40)
    given = {"particles": [start.frame()], "velocities": None, "run": [stage], "precision": s.Double}
    typed = jostle.load(melt(forces=[s.CustomPair(energy="10*(1.5 - r)^3", cutoff=1.5)], **given), device=device)
    called, calls = jostle.load(melt(forces=[], **given), device=device), []
    called.add_force(lambda *state: calls.append(1) or soft(*state), virial=True)
    for simulation in (typed, called):
        simulation.run()
    assert len(calls) <= called.step + 2
    for name in ("potential", "kinetic", "pressure", "temperature", "volume"):
        assert called.log[name] == pytest.approx(typed.log[name], rel=1e-7), name
    assert np.abs(called.velocities - typed.velocities).max() < 1e-6


def test_a_function_is_called_where_constraints_have_put_the_particles(device):
    pair = s.List(particles=[{"species": "A", "position": (x, 5, 5)} for x in (4, 6)])
    given = {"units": s.Lj, "box": {"lengths": (10, 10, 10)}, "species": {"A": {"mass": 1}}, "particles": [pair]}
    given |= {
        "constraints": [s.Distances(length=1, pairs=[(1, 2)])],
        "run": [s.Nve(steps=1, dt=0.01)],
        "precision": s.Double,
    }
    simulation = jostle.load(s.Scene(**given), device=device, out=None)
    # Each is pushed along y by its distance from x = 5, which the constraint halves.
    simulation.add_force(lambda positions, _: (0, np.outer(np.abs(positions[:, 0] - 5), [0, 1, 0])))
    simulation.run()
    assert simulation.velocities[:, 1] == pytest.approx([0.005, 0.005], rel=1e-5)


def test_what_a_function_does_wrong_reaches_the_caller(melt, device):
    simulation, behaviour = jostle.load(melt(), device=device), []
    simulation.add_force(lambda positions, _: behaviour[0]() if behaviour else (0, 0 * positions))
    for fault, kind in [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: (0, [1]), jostle.InputError),
        (simulation.observe, jostle.InputError),
    ]:
        simulation.run(2)
        behaviour.append(fault)
        with pytest.raises(kind):
            simulation.run(2)
        behaviour.clear()
    with pytest.raises(jostle.InputError, match="no virial"):
        simulation.run(s.Minimize(steps=1, pressure=1))


def test_replicas_each_have_their_parameters(melt, device):
    stage = s.Bussi(steps=200, dt=0.004, temperature="T", tau=0.01)
    output = [s.Thermo(every=10), s.Rdf(path="g.csv", every=50)]
    scene = melt(params={"T": 1}, replicas={"params": {"T": [0.5, 2]}}, run=[stage], output=output)
    replicas = jostle.load(scene, device=device, out=None)
    replicas.run(120)
    assert [frame.step for frame in replicas.frames()] == [seen.step for seen in replicas.observe()] == [120, 120]
    replicas.run()
    means = pandas.DataFrame(replicas.log).query("step > 50").groupby("param_T").temperature.mean()
    assert means.to_numpy() == pytest.approx([0.5, 2], rel=0.1)
    cold, hot = (own["tables"]["g.csv"]["g"].max() for own in replicas.close()["replicas"])
    assert cold > hot and not os.listdir()


def test_pictures_and_animations_are_png_files(melt):
    simulation = jostle.load(melt())
    assert simulation._repr_png_().startswith(b"\x89PNG")
    simulation.animate(40, 20, size=(64, 48), white=True).save("moving.png")
    with PIL.Image.open("moving.png") as moving:
        first = np.array(moving)
        moving.seek(2)
        assert (moving.n_frames, first.shape) == (3, (48, 64, 3)) and first[0, 0].min() > 200
        assert (first != np.array(moving)).any()
    with pytest.raises(FileExistsError):
        simulation.picture((8, 8)).save(Path("moving.png"))
