"""Pictures and animations."""

import os
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Picture:
    """A PNG file, which may be animated. A notebook shows it."""

    png: bytes = field(repr=False)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Writes the file. One that exists is replaced only with `overwrite`."""
        with Path(path).open("wb" if overwrite else "xb") as file:
            file.write(self.png)

    def _repr_png_(self) -> bytes:
        return self.png
