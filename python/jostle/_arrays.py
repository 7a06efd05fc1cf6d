"""Checks of the arrays that users give."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._errors import InputError

Array: TypeAlias = NDArray[Any]


def checked(name: str, given: ArrayLike, shape: tuple[int | None, ...], dtype: DTypeLike = float) -> Array:
    """`given` as a plain array of finite numbers. `None` in `shape` stands for any length."""
    try:
        array = np.asarray(given)
        with np.errstate(invalid="ignore"):
            result = np.asarray(array, dtype, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"`{name}` must be an array of numbers: {error}") from None
    if result.size == 0 and shape[:1] in [(None,), (0,)]:
        result = array = result.reshape([length or 0 for length in shape])
    if result.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, result.shape, strict=True)
    ):
        raise InputError(f"`{name}` must have the shape {str(shape).replace('None', 'n')}, not {result.shape}")
    is_real = result.dtype.kind == "f"
    if not (sound := np.isfinite(result) if is_real else result == array).all():
        what = "finite" if is_real else "a whole number in range"
        raise InputError(f"`{name}` is not {what}" + (f" at index {np.argwhere(~sound)[0][0]}" if shape else ""))
    return result


def vectors(name: str, given: ArrayLike, count: int | None = None) -> Array:
    return checked(name, given, (count, 3))
