"""Where a run writes, and its end if nobody closes it."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ._errors import Error


class Folder:
    """The folder `out`, or for `None` a temporary one that lasts as long as this object."""

    def __init__(self, out: str | os.PathLike[str] | None) -> None:
        self.path = Path(tempfile.mkdtemp() if out is None else out).absolute()
        if out is None:
            weakref.finalize(self, shutil.rmtree, self.path, ignore_errors=True)


def finish(end: Callable[[], object], _kept_until_then: Folder) -> None:
    # A run that has failed has told so already.
    with suppress(Error):
        end()
