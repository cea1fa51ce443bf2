"""Model files: a network, and optionally Adam's state and named arrays, stored without pickle."""

import io
import os
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rlgrade_tools.network import Adam, Network

VERSION = 1
MAX_BYTES = 64 * 2**20
EXTRA = "extra_"

File = str | os.PathLike[str] | IO[bytes]
Arrays = Mapping[str, NDArray[Any]]


class ModelFileError(ValueError):
    """A model cannot be stored, or a file is not a usable model."""


@dataclass(frozen=True)
class Model:
    """What a file holds. `optimizer`, if one was saved, steps `network`."""

    network: Network
    optimizer: Adam | None
    extras: Arrays


def save(
    file: File,
    network: Network,
    optimizer: Adam | None = None,
    extras: Mapping[str, ArrayLike] | None = None,
) -> None:
    """Write a model to a path or a binary file. `extras` are arrays of numbers or text."""
    values: dict[str, ArrayLike] = {
        "rlgrade_model": VERSION,
        "sizes": network.sizes,
        "activation": network.activation,
        "parameters": network.parameters,
    }
    if optimizer is not None:
        settings = optimizer.learning_rate, optimizer.beta1, optimizer.beta2, optimizer.epsilon
        values["adam_settings"] = settings
        values["adam_steps"] = optimizer.steps
        values["adam_moments"] = np.stack([optimizer.mean, optimizer.square])
    values |= {EXTRA + name: value for name, value in (extras or {}).items()}
    arrays: dict[str, Any] = {name: np.asarray(value) for name, value in values.items()}
    # What `load` would refuse must not replace a good file.
    _model(arrays)
    packed = io.BytesIO()
    np.savez_compressed(packed, **arrays)
    _check_size(packed.getvalue())
    if isinstance(file, str | os.PathLike):
        Path(file).write_bytes(packed.getvalue())
    else:
        file.write(packed.getvalue())


def load(file: File) -> Model:
    """Read a model from a path or a binary file. A bad one raises `ModelFileError`."""
    if isinstance(file, str | os.PathLike):
        with Path(file).open("rb") as opened:
            return load(opened)
    packed = file.read(MAX_BYTES + 1)
    try:
        _check_size(packed)
        with np.load(io.BytesIO(packed), allow_pickle=False) as archive:
            # A member that is no array comes back as bytes.
            arrays = {name: np.asarray(archive[name]) for name in archive.files}
    except ModelFileError:
        raise
    except _DAMAGE as error:
        raise ModelFileError(f"not a model file, or a damaged one: {error}") from error
    return _model(arrays)


# RuntimeError is zipfile's word for encryption; MemoryError is an array header that lies.
_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, OSError, RuntimeError, MemoryError)


def _check_size(packed: bytes) -> None:
    if len(packed) <= MAX_BYTES:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            if sum(member.file_size for member in archive.infolist()) <= MAX_BYTES:
                return
    raise ModelFileError(f"the model is larger than the limit of {MAX_BYTES // 2**20} MiB")


def _entry(arrays: Arrays, name: str, kinds: str, dimensions: int) -> NDArray[Any]:
    if name not in arrays:
        raise ModelFileError(f"not a complete model file: {name!r} is missing")
    array = arrays[name]
    if array.dtype.kind not in kinds or array.ndim != dimensions:
        raise ModelFileError(f"the model's {name!r} has the wrong type or shape")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ModelFileError(f"the model's {name!r} holds NaN or infinity")
    return array


def _model(arrays: Arrays) -> Model:
    version = _entry(arrays, "rlgrade_model", "i", 0)
    if version != VERSION:
        raise ModelFileError(f"the model has format {version}; this version reads {VERSION}")
    extras = {name.removeprefix(EXTRA): arrays[name] for name in arrays if name.startswith(EXTRA)}
    for name, array in extras.items():
        if array.dtype.kind not in "biufU":
            raise ModelFileError(f"the extra {name!r} is not an array of numbers or text")
    try:
        network = Network.from_parameters(
            _entry(arrays, "sizes", "i", 1).tolist(),
            _entry(arrays, "parameters", "f", 1),
            str(_entry(arrays, "activation", "U", 0)),
        )
        optimizer = _optimizer(arrays, network) if "adam_steps" in arrays else None
    except ValueError as error:
        raise ModelFileError(str(error)) from error
    return Model(network, optimizer, extras)


def _optimizer(arrays: Arrays, network: Network) -> Adam:
    settings = _entry(arrays, "adam_settings", "f", 1)
    steps = int(_entry(arrays, "adam_steps", "i", 0))
    moments = _entry(arrays, "adam_moments", "f", 2).astype(float)
    if len(settings) != 4 or moments.shape != (2, len(network.parameters)):
        raise ModelFileError("Adam's state does not fit the network")
    if steps < 0 or (moments[1] < 0).any():
        raise ModelFileError("Adam's state has a negative step count or mean square")
    optimizer = Adam(network, *settings.tolist())
    optimizer.steps = steps
    optimizer.mean, optimizer.square = moments
    return optimizer
