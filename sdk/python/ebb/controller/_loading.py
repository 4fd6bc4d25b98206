"""Loads a controller's file, and finds its class."""

from __future__ import annotations

import importlib.util
import os
import sys
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from typing import Any

from ._functions import Function


def load(file: str) -> Mapping[str, Any]:
    """As a module of its own name, which imports its siblings as a script does."""
    folder, name = os.path.dirname(file), os.path.splitext(os.path.basename(file))[0]
    if _is_free(name, file):
        sys.path.insert(0, folder)
    else:  # A `stripe.py` must still be able to import `stripe`.
        sys.path.append(folder)
        name = "__controller__"
    sys.argv = [file]
    loader = SourceFileLoader(name, file)
    spec = importlib.util.spec_from_file_location(name, file, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return vars(module)


def _is_free(name: str, file: str) -> bool:
    if "." in name or name in sys.modules:
        return False
    other = importlib.util.find_spec(name)
    return other is None or other.origin == file


def find_export(exports: Mapping[str, Any], name: str) -> Function:
    export: Function | None = exports.get(name)
    if callable(export):
        return export
    classes = [key for key, value in exports.items() if isinstance(value, type) and not key.startswith("_")
               and value.__module__ == exports.get("__name__", value.__module__)]
    raise LookupError(f"there is no class `{name}`, " + (f"only {', '.join(classes)}" if classes else "nor any other"))
