"""The loop of a run: progress, calls at intervals, and Ctrl-C."""

import operator
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from . import _core
from ._errors import InputError

#: The seconds before a run shows its progress.
_PATIENCE = 1.0
_ENDLESS = 2**64 - 1


def count(name: str, given: Any, least: int) -> int:
    """A whole number, which may be written as in `1e6`."""
    number = int(given) if isinstance(given, float) and given.is_integer() else operator.index(given)
    if number < least:
        raise InputError(f"`{name}` must be at least {least}, not {number}")
    return number


@contextmanager
def _noting_interrupt() -> Iterator[list[bool]]:
    """Notes the first Ctrl-C, which must not strike within a step. A second one raises as usual."""
    noted: list[bool] = []
    is_ours = threading.current_thread() is threading.main_thread()
    if not is_ours or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield noted
        return

    def note(*_: object) -> None:
        noted.append(True)
        signal.signal(signal.SIGINT, signal.default_int_handler)

    signal.signal(signal.SIGINT, note)
    try:
        yield noted
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def check(steps: int | None, every: int | None, call: object) -> tuple[int | None, int | None]:
    if (every is None) != (call is None):
        raise InputError("`every` and `call` go together")
    return None if steps is None else count("steps", steps, 0), None if every is None else count("every", every, 1)


def drive(
    core: "_core.Simulation | _core.Replicas",
    steps: int | None,
    every: int | None,
    call: Callable[[], object],
    progress: bool,
) -> None:
    """Takes `steps` steps, or with `None` those that the stages have left."""
    first, last, _ = core.moment()
    step, started, bar, goes_on = first, time.monotonic(), None, True
    with _noting_interrupt() as interrupts, ExitStack() as stack:
        while goes_on and not interrupts and step < (end := last if steps is None else min(first + steps, _ENDLESS)):
            goes_on = core.advance_towards(min(end, step - step % every + every) if every else end)
            before, (step, last, _) = step, core.moment()
            if every and step > before and step % every == 0:
                call()
            if progress and bar is None and time.monotonic() - started > _PATIENCE:
                from tqdm.auto import tqdm

                bar = stack.enter_context(tqdm(total=end - first, initial=before - first, unit=" steps", disable=None))
            if bar is not None:
                bar.update(step - before)
    if interrupts:
        raise KeyboardInterrupt
