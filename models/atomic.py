"""Writing a file so that it is either whole or as it was."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

from .errors import FlawgateError


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Replaces ``path`` with ``content``, making its folder if need be."""
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if Path(path).is_char_device() or Path(path).is_fifo():  # renaming over /dev/null would destroy it
            Path(path).write_bytes(content)
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.write_bytes(content)
        draft.replace(target)
    except OSError as error:
        raise FlawgateError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        with suppress(OSError):
            draft.unlink()
