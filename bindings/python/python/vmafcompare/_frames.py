"""What arrays mean: which are frames, and which are a frame's planes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._native import CudaArray

#: The axes of one frame's array: height, width and channels.
Layout: TypeAlias = Literal["hw", "hwc", "chw"]
Array: TypeAlias = NDArray[Any] | CudaArray

LAYOUTS = ("hw", "hwc", "chw")
DEPTHS = (8, 10, 12, 16)
#: Grey, RGB and RGBA.
CHANNELS = (1, 3, 4)
#: How far the sides of chroma planes are divided, down and across.
SUBSAMPLINGS = {"444": (1, 1), "422": (1, 2), "420": (2, 2)}


@dataclass(frozen=True)
class Picture:
    arrangement: str
    depth: int
    height: int
    width: int
    planes: list[Array]


def as_array(value: Any) -> Array | None:  # noqa: ANN401
    if isinstance(value, np.ma.MaskedArray):
        raise TypeError("a masked array cannot be scored, since its mask would be ignored")
    if isinstance(value, CudaArray | np.ndarray):
        return value
    has_dlpack = hasattr(value, "__dlpack_device__")
    if has_dlpack and CudaArray.is_cuda(value.__dlpack_device__()[0]):
        return CudaArray(value)
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return np.asarray(value)
    return np.from_dlpack(value) if has_dlpack else None


def frame_layout(shape: tuple[int, ...], layout: Layout | None) -> Layout | None:
    """The axes that an array of this shape has if it is one frame. No picture is as narrow as its channels are few."""
    if layout is not None:
        return layout if len(shape) == len(layout) else None
    if len(shape) == 2:
        return "hw"
    if len(shape) == 3 and shape[2] in CHANNELS:
        return "hwc"
    if len(shape) == 3 and shape[0] in CHANNELS:
        return "chw"
    return None


def frames_of(video: object, name: str, layout: Layout | None) -> Iterable[object]:
    """A video is one frame, an array of frames, or any iterable of them but a tuple, which is a frame's planes."""
    if isinstance(video, str | bytes | os.PathLike):
        raise TypeError(f"{name} is a {type(video).__name__} and no array; score_files takes paths")
    array = as_array(video)
    if array is None:
        if isinstance(video, Mapping) or not isinstance(video, Iterable):
            raise TypeError(f"{name} is a {type(video).__name__}, and must be an array or an iterable of frames")
        return [video] if isinstance(video, tuple) else video
    axes = frame_layout(array.shape, layout)
    if layout is None and axes == "chw" and array.shape[0] > 1:
        raise ValueError(
            f"{name} has the shape {array.shape}, which may be one colour frame or {array.shape[0]} grey ones; "
            'give layout="chw" or layout="hw"'
        )
    if axes is not None:
        return [array]
    if frame_layout(array.shape[1:], layout) is None:
        raise ValueError(f"{name} has the shape {array.shape}, {_expected(layout)}, with or without frames first")
    return [array[index] for index in range(array.shape[0])]


def describe(frame: object, name: str, layout: Layout | None, depth: int | None) -> Picture:
    """`depth` is that of uint16 samples."""
    if isinstance(frame, tuple | list):
        arrays = [_required(plane, f"a plane of {name}") for plane in frame]
        arrangement = _arrangement([array.shape for array in arrays], name)
        depth = _depth(arrays, name, depth)
    else:
        array = _required(frame, name)
        depth = _depth([array], name, depth)
        arrangement, arrays = _split(array, name, layout, depth)
    height, width = arrays[0].shape[:2]
    if height == 0 or width == 0:
        raise ValueError(f"{name} is empty: its shape is {arrays[0].shape}")
    for array in arrays:
        if isinstance(array, np.ndarray):
            _check_samples(array, name, depth, is_top_aligned=arrangement == "nv12")
    return Picture(arrangement, depth, height, width, [_with_plain_rows(array) for array in arrays])


def _required(value: object, name: str) -> Array:
    array = as_array(value)
    if array is None:
        raise TypeError(f"{name} is a {type(value).__name__}, and must be an array")
    return array


def _expected(layout: Layout | None) -> str:
    if layout is not None:
        return f"but layout={layout!r} has {len(layout)} axes"
    return "but a frame is (height, width), (height, width, channels) or (channels, height, width)"


def _depth(arrays: Sequence[Array], name: str, depth: int | None) -> int:
    types = {array.dtype.name if isinstance(array, np.ndarray) else array.dtype for array in arrays}
    if types == {"uint8"}:
        return 8
    if types != {"uint16"}:
        raise TypeError(
            f"{name} has the dtype {' and '.join(sorted(types))}, and must be all uint8 or all uint16; "
            "floats from 0 to 1 become such by (x * 255).round().astype('uint8')"
        )
    if depth is None or depth == 8:
        raise ValueError(f"{name} is uint16, so give its bits as depth=10, depth=12 or depth=16")
    return depth


def _check_samples(array: NDArray[Any], name: str, depth: int, is_top_aligned: bool) -> None:
    if depth in (8, 16):
        return
    if is_top_aligned:
        if np.bitwise_or.reduce(array, axis=None) % 2 ** (16 - depth):
            raise ValueError(f"{name} has (y, uv) planes, whose {depth} bits must be at the top of each sample")
    elif (greatest := int(array.max())) >= 2**depth:
        raise ValueError(f"{name} has a sample of {greatest}, which does not fit depth={depth}")


def _arrangement(shapes: list[tuple[int, ...]], name: str) -> str:
    if not shapes or len(shapes[0]) != 2:
        raise ValueError(f"{name} has planes of the shapes {shapes}, but luma must come first, as (height, width)")
    (height, width), *chroma = shapes
    expected = {key: (-(-height // down), -(-width // across)) for key, (down, across) in SUBSAMPLINGS.items()}
    arrangements = {"grey": [], "nv12": [(*expected["420"], 2)], **{key: [of, of] for key, of in expected.items()}}
    for arrangement, planes in arrangements.items():
        if chroma == planes:
            return arrangement
    raise ValueError(
        f"{name} has planes of the shapes {shapes}. That luma takes two planes of {expected['420']}, "
        f"{expected['422']} or {expected['444']}, or one of {(*expected['420'], 2)}. "
        "A tuple is one frame's planes, and several frames go in a list"
    )


def _split(array: Array, name: str, layout: Layout | None, depth: int) -> tuple[str, list[Array]]:
    axes = frame_layout(array.shape, layout)
    if axes is None:
        raise ValueError(f"{name} has the shape {array.shape}, {_expected(layout)}")
    channels = 1 if axes == "hw" else array.shape[axes.index("c")]
    if channels not in CHANNELS:
        raise ValueError(f"{name} has the shape {array.shape}, with {channels} channels and not 1, 3 or 4")
    if channels == 1:
        return "grey", [array[0] if axes == "chw" else array]
    if axes == "hwc":
        if depth in (8, 16):
            return "rgb" if channels == 3 else "rgba", [array]
        if isinstance(array, CudaArray):
            raise ValueError(f"{name} is RGB of {depth} bits on the GPU, which must have its channels first")
        array = np.moveaxis(array, 2, 0)
    return "gbr", [array[1], array[2], array[0]]


def _with_plain_rows(array: Array) -> Array:
    """Copies an array on the host only if its rows cannot be read where they are."""
    if isinstance(array, CudaArray):
        return array
    row = array[0]
    if (
        array.dtype.isnative
        and array.flags.aligned
        and row.flags.c_contiguous
        and row.nbytes <= array.strides[0] < 2**31
    ):
        return array
    return np.array(array, dtype=array.dtype.name, order="C")
