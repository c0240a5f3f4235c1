"""Between NumPy's arrays and buffers. NumPy is imported only when it is needed, so that the command starts quickly."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from warpsim._errors import InputError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


def type_name(dtype: np.dtype[Any], place: str) -> str:
    if dtype.name == "bfloat16":  # ml_dtypes'
        return "bf16"
    if dtype.kind not in "fiub" or dtype.itemsize > 8:
        raise InputError(f"{place}: a buffer cannot hold {dtype}; give its bytes with .view(numpy.uint8)")
    return f"{dtype.kind.replace('b', 'u')}{8 * dtype.itemsize}"


def as_buffer(values: ArrayLike, place: str) -> tuple[str, NDArray[np.uint8]]:
    """Its type, and its bytes in C order."""
    import numpy as np

    array = np.asarray(values)
    return type_name(array.dtype, place), np.ascontiguousarray(array, array.dtype.newbyteorder("=")).ravel().view(
        np.uint8
    )


def as_array(type: str, contents: bytearray) -> NDArray[Any]:
    """bf16 becomes float32, which holds it exactly."""
    import numpy as np

    if type == "bf16":
        return (np.frombuffer(contents, np.uint16).astype(np.uint32) << 16).view(np.float32)
    return np.frombuffer(contents, f"{type[0]}{int(type[1:]) // 8}")
