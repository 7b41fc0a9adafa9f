"""Plain arrays in a NumPy archive, written whole or not at all, and read with suspicion."""

import io
import math
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np

from ..files import replacing
from ..inputs import FilePath

FORMAT_VERSION = 2  # 1 had no `answers_only`, `start` or learnt `positions`
MAX_UNPACKED = 500_000_000  # bytes by which an archive's arrays may exceed the file
Arrays = Mapping[str, np.ndarray]


def write(path: FilePath, model: str, arrays: Mapping[str, Any]) -> None:
    """A failure leaves any file that was at `path` as it was."""
    with replacing(path) as draft, open(draft, "wb") as file:  # NumPy adds a suffix to a path
        np.savez(file, format_version=FORMAT_VERSION, model=model, **arrays)


def read(path: FilePath) -> Arrays:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    try:
        with ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > len(content) + MAX_UNPACKED:
                raise ValueError("it declares arrays far larger than itself")
            return {n.removesuffix(".npy"): _array(archive.read(n)) for n in archive.namelist()}
    except (BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError) as error:
        raise ValueError(f"{path} is damaged or is no saved model: {error}") from None


def _array(content: bytes) -> np.ndarray:
    """NumPy would set aside whatever memory the header asks for."""
    file = io.BytesIO(content)
    npy = np.lib.format
    header = (
        npy.read_array_header_1_0 if npy.read_magic(file)[0] == 1 else npy.read_array_header_2_0
    )
    shape, _, dtype = header(file)
    if math.prod(max(abs(size), 1) for size in (*shape, dtype.itemsize)) > len(content):
        raise ValueError(f"an array of {len(content)} bytes declares the shape {shape}")
    return npy.read_array(io.BytesIO(content), allow_pickle=False)


def numbers(arrays: Arrays, name: str, *shape: int) -> np.ndarray:
    array = arrays[name]
    if array.shape != shape or array.dtype.kind not in "fiu" or not np.isfinite(array).all():
        raise ValueError(f"{name} should hold finite numbers in the shape {shape}")
    return array


def words(arrays: Arrays, name: str) -> tuple[str, ...]:
    array = arrays[name]
    if array.ndim != 1 or array.dtype.kind != "U" or len(set(array)) < len(array):
        raise ValueError(f"{name} should be a list of distinct words")
    return tuple(array.tolist())
