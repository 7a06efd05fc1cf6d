"""Times the real window on a virtual X server: `python3 benches/viewer.py [BINARY] [ARGUMENTS...]`.

It needs Xvfb and xdotool. It gives the steps and the pictures a second of the default scene, and then how long the
screen takes to answer a click while each step takes about a second.
"""

import json
import mmap
import os
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

WIDTH, HEIGHT = 1280, 720
SECONDS = 20
# The tools Orbit and Drag. Each turns blue when it is chosen.
BUTTONS = [(18, 152), (84, 152)]
CLICKS = 30
SLOW = """(
    version: 1, units: Lj, params: { "cutoff": 6.8 }, species: { "A": (mass: 1) },
    particles: [Lattice(kind: Fcc, density: 0.8, repeat: (26, 26, 26), species: "A")], velocities: Temperature(1),
    forces: [CustomPair(energy: "4*(r^-12 - r^-6) + 1e-6*exp(sin(r) + cos(r))", cutoff: "cutoff")],
    run: [Nve(steps: 1000, dt: 0.002)],
)"""

Status = dict[str, Any]


class Window:
    def __init__(self, viewer: "subprocess.Popen[str]", environment: dict[str, str], screen: mmap.mmap) -> None:
        self.viewer, self.environment, self.screen = viewer, environment, screen
        self.status: Status = {}
        self.arrival = time.monotonic()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self) -> None:
        for line in self.viewer.stdout or []:
            self.status, self.arrival = json.loads(line), time.monotonic()

    def wait_for(self, check: Callable[[Status], bool]) -> tuple[Status, float]:
        """The first state that passes `check`, and when it came."""
        while not (self.status and check(self.status)):
            if self.viewer.poll() is not None or self.status.get("error"):
                sys.exit(f"the viewer stopped: {self.status}")
            time.sleep(0.02)
        return self.status, self.arrival

    def act(self, commands: str) -> None:
        subprocess.run(["xdotool", *commands.split()], env=self.environment, check=True)

    def is_blue(self, x: int, y: int) -> bool:
        """Xvfb keeps its screen as an XWD file."""
        header = struct.unpack_from(">20I", self.screen)
        start = header[0] + 12 * header[19] + y * header[12] + 4 * x
        blue, _, red = self.screen[start : start + 3]
        return blue > red + 100


@contextmanager
def open_window(command: list[str], folder: str) -> Iterator[Window]:
    options = f"-displayfd 1 -screen 0 {WIDTH}x{HEIGHT}x24 -nolisten tcp -noreset -fbdir".split()
    server = subprocess.Popen(["Xvfb", *options, folder], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    display = next(iter(server.stdout or [])).strip()
    environment = {**os.environ, "DISPLAY": f":{display}", "WINIT_X11_SCALE_FACTOR": "1"}
    viewer = subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, env=environment, text=True)
    try:
        with Path(folder, "Xvfb_screen0").open("rb") as file:
            window = Window(viewer, environment, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        window.wait_for(lambda status: status["pictures"] > 0)
        window.act(f"search --sync --onlyvisible --class jostle windowmove %1 0 0 windowsize %1 {WIDTH} {HEIGHT}")
        window.wait_for(lambda status: status["picture"][1] == HEIGHT)
        yield window
    finally:
        for process in (viewer, server):
            process.kill()
            process.wait()


def rates(window: Window, seconds: float) -> tuple[float, float]:
    """Steps and pictures a second, from one new step to another."""
    step = window.status["step"]
    first, began = window.wait_for(lambda status: status["step"] > step)
    time.sleep(seconds)
    step = window.status["step"]
    last, ended = window.wait_for(lambda status: status["step"] > step)
    return (last["step"] - first["step"]) / (ended - began), (last["pictures"] - first["pictures"]) / (ended - began)


def answer_time(window: Window, button: tuple[int, int]) -> float:
    """From before xdotool starts until the button is blue on the screen."""
    window.act(f"mousemove {button[0]} {button[1]}")
    time.sleep(0.37)
    began = time.monotonic()
    window.act("mousedown 1 mouseup 1")
    while not window.is_blue(*button):
        if time.monotonic() > began + 10:
            sys.exit("a click was not answered")
        time.sleep(0.002)
    return time.monotonic() - began


def main() -> None:
    binary, *arguments = sys.argv[1:] or ["target/release/jostle"]
    with tempfile.TemporaryDirectory() as folder:
        with open_window([binary, *arguments], folder) as window:
            time.sleep(3)
            steps, pictures = rates(window, SECONDS)
            print(
                f"{window.status['title']}, on {window.status['device']}: {steps:.0f} steps/s, {pictures:.1f} frames/s"
            )
        scene = Path(folder, "slow.ron")
        scene.write_text(SLOW)
        with open_window([binary, str(scene), *arguments], folder) as window:
            steps, _ = rates(window, 10)
            times = [answer_time(window, BUTTONS[1 - click % 2]) for click in range(CLICKS)]
            print(
                f"With steps of {1 / steps:.2f} s, {CLICKS} clicks are answered in a median of "
                f"{statistics.median(times):.3f} s, and {max(times):.3f} s at most"
            )


if __name__ == "__main__":
    main()
