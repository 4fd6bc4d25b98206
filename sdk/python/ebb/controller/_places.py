"""Where in the user's own code an error arose."""

from __future__ import annotations

import inspect
import os
import traceback

from .._causes import attribute, package_of
from .._tags import Json

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def place_of(error: BaseException) -> Json:
    """None if it passed through no code of the user's."""
    places = [{"file": frame.f_code.co_filename, "line": line}
              for frame, line in traceback.walk_tb(error.__traceback__) if package_of(frame) != "ebb"]
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        places.append({"file": error.filename, "line": error.lineno, "column": max(error.offset or 1, 1)})
    return next((place for place in reversed(places) if _is_users(str(place["file"]))), None)


def definition_of(code: object) -> Json:
    """Of a function, a class or a generator: the place of an error about what it took or gave."""
    if inspect.isclass(code):
        code = attribute(code, "__init__")
    compiled = attribute(code, "__code__") or attribute(code, "gi_code") or attribute(code, "ag_code")
    if not inspect.iscode(compiled) or not _is_users(compiled.co_filename):
        return None
    return {"file": compiled.co_filename, "line": compiled.co_firstlineno}


def _is_users(file: str) -> bool:
    is_installed = "/site-packages/" in file or "/dist-packages/" in file
    return not is_installed and not file.startswith(("<", _STANDARD_LIBRARY)) and os.path.isfile(file)
