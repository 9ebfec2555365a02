"""Spares a new virtualenv the compiling of what an earlier one has compiled."""

import hashlib
import marshal
import os
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from pathlib import Path
from types import CodeType
from typing import Any


def share(folder: Path) -> None:
    """Keeps bytecode by the digest of its source: neighbouring releases have nearly all their files in common."""
    compiled = SourceFileLoader.source_to_code

    def source_to_code(
        loader: SourceFileLoader, data: Any, path: Any, *more: Any, **options: Any
    ) -> CodeType:
        if not isinstance(data, bytes) or options:
            return compiled(loader, data, path, *more, **options)
        kept = folder / hashlib.sha256(MAGIC_NUMBER + data).hexdigest()
        with suppress(OSError, EOFError, ValueError):
            return _moved(marshal.loads(kept.read_bytes()), os.fsdecode(path))
        code: CodeType = compiled(loader, data, path, *more)
        with suppress(OSError):
            draft = kept.with_suffix(f".{os.getpid()}")
            draft.write_bytes(marshal.dumps(code))
            draft.replace(kept)
        return code

    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment, method-assign]


def _moved(code: CodeType, path: str) -> CodeType:
    inner = tuple(_moved(each, path) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=path, co_consts=inner)
