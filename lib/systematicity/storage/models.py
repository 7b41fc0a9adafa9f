"""Trained models as NumPy archives of plain arrays; loading one runs no code from the file."""

from collections.abc import Callable
from typing import Any

from ..inputs import FilePath
from ..prediction.srn import SRN
from ..structure.raam import LinearRAAM
from . import npz


def _torch_model(arrays: npz.Arrays) -> Any:
    from ..modern import TorchPredictor, saved  # here, because only these models need PyTorch

    start = str(arrays.get("start", ""))
    answers_only = bool(arrays.get("answers_only", False))
    return TorchPredictor(*saved.from_arrays(arrays), start=start, answers_only=answers_only)


READERS: dict[str, Callable[[npz.Arrays], Any]] = {
    "SRN": SRN.from_arrays,
    "linear RAAM": LinearRAAM.from_arrays,
    "LSTM": _torch_model,
    "Transformer": _torch_model,
    "Reader": _torch_model,
}


def load(path: FilePath) -> Any:
    """Read a model that `model.save(path)` wrote. It predicts exactly as the saved one did.

    >>> from tempfile import TemporaryDirectory
    >>> from systematicity import load, train_srn
    >>> srn = train_srn([["owls", "hunt"]] * 20, hidden=4)
    >>> with TemporaryDirectory() as folder:
    ...     srn.save(f"{folder}/srn.npz")
    ...     again = load(f"{folder}/srn.npz")
    >>> again.next_word(["owls"]).equals(srn.next_word(["owls"]))
    True
    """
    arrays = npz.read(path)
    try:
        version = int(arrays["format_version"])
        if version <= npz.FORMAT_VERSION:
            return READERS[str(arrays["model"])](arrays)
    except KeyError as error:
        raise ValueError(f"{path} is damaged or is no saved model: it lacks {error}") from None
    except (ValueError, TypeError, IndexError, OverflowError) as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    raise ValueError(
        f"{path} has format version {version}, newer than the {npz.FORMAT_VERSION} that "
        "this systematicity reads; upgrade the package"
    )
