"""Files that are compressed, as their last suffix shows."""

import importlib
import zlib
from pathlib import Path

from .._base.errors import ModelError

#: The module for each suffix. Each is loaded only if it is needed, since Python may lack it.
_MODULES = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma"}
_MOST_BYTES = 1 << 30
_PIECE = 1 << 20


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _MODULES


def uncompressed_name(path: Path) -> Path:
    return path.with_suffix("") if is_compressed(path) else path


def format_of(path: Path) -> str:
    """The suffix that decides how a file is read."""
    return uncompressed_name(path).suffix.lower()


def expanded(path: Path) -> bytes:
    if not is_compressed(path):
        return path.read_bytes()
    module = importlib.import_module(_MODULES[path.suffix.lower()])
    damage = (OSError, EOFError, zlib.error, getattr(module, "LZMAError", OSError))
    pieces: list[bytes] = []
    with path.open("rb") as packed, module.open(packed) as stream:
        try:
            while len(pieces) * _PIECE <= _MOST_BYTES and (piece := stream.read(_PIECE)):
                pieces.append(piece)
        except damage as error:
            raise ModelError(
                f"it can't be expanded ({error}); it is cut short, or is no {path.suffix} file"
            ) from None
    if sum(map(len, pieces)) > _MOST_BYTES:
        raise ModelError(f"it expands to over {_MOST_BYTES:,} bytes; expand it yourself first")
    return b"".join(pieces)
