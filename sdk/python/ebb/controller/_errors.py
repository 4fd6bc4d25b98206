"""The error that a manifest can catch by its code."""

from __future__ import annotations

from typing import Any

CANCELLED = "ERR_INVOKE_CANCELLED"


class InvokeError(Exception):
    """Raise it to give a manifest a `code` and `data`. Ebb's own errors arrive as one too."""

    def __init__(self, code: str, message: str, data: Any = None) -> None:
        if not isinstance(code, str):
            raise TypeError(f"the code of an InvokeError must be text, not {type(code).__name__}")
        super().__init__(message)
        self.code = code
        self.message = message
        self.data = data
        # True if what failed may have changed something all the same.
        self.unknown = False

    def __reduce__(self) -> tuple[Any, ...]:
        # The default passes `args` to the constructor, which would break a process pool that returns the error.
        return type(self).__new__, (type(self), *self.args), vars(self)
