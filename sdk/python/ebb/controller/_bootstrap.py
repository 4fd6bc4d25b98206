"""What Ebb gives to `python3 -`, followed by a call of `start` with the package's sources.

They are loaded under a name of their own, so that an installed `ebb` of any version stays usable.
"""

import sys

# `python3 -` searches the working folder first, where a file of the user's could hide the standard library's.
sys.path[:] = [folder for folder in sys.path if folder]

if sys.version_info < (3, 11):
    sys.exit(f"a controller needs Python 3.11 or later, and {sys.executable} is older: name another in EBB_PYTHON")

from importlib import import_module  # noqa: E402
from importlib.machinery import ModuleSpec  # noqa: E402
from types import ModuleType  # noqa: E402

EMBEDDED = "ebb._embedded"


class EmbeddedImporter:
    def __init__(self, sources: dict[str, str]) -> None:
        self._sources = sources

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if not name.startswith(f"{EMBEDDED}."):
            return None
        stem = name.removeprefix(f"{EMBEDDED}.").replace(".", "/")
        is_package = f"{stem}/__init__.py" in self._sources
        file = f"{stem}/__init__.py" if is_package else f"{stem}.py"
        return spec(name, self, file, is_package) if file in self._sources else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ and module.__spec__.origin
        file = module.__spec__.origin
        exec(compile(self._sources[file], f"<ebb>/{file}", "exec"), vars(module))


class Alias:
    """Makes `import name` give this module."""

    def __init__(self, name: str, module: ModuleType) -> None:
        self._name, self._module = name, module

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        return spec(name, self, None, True) if name == self._name else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[self._name] = self._module


class Package(ModuleType):
    """Has submodules, and nothing of its own."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.__spec__ = spec(name, None, None, True)
        self.__path__ = []

    def __getattr__(self, name: str) -> object:
        raise AttributeError(f"`ebb.{name}` needs the package ebb-sdk, which {sys.executable} does not have")


def spec(name: str, loader: object, origin: str | None, is_package: bool) -> ModuleSpec:
    return ModuleSpec(name, loader, origin=origin, is_package=is_package)  # type: ignore[arg-type]


def start(sources: dict[str, str]) -> None:
    vars(sys.modules["__main__"]).pop("__file__", None)  # Or multiprocessing's workers would look for `<stdin>`.
    sys.modules[EMBEDDED] = Package(EMBEDDED)
    sys.meta_path.insert(0, EmbeddedImporter(sources))
    sys.meta_path.insert(0, Alias("ebb.controller", import_module(f"{EMBEDDED}.controller")))
    sys.meta_path.append(Alias("ebb", Package("ebb")))  # Last, so only where none is installed.
    import_module(f"{EMBEDDED}.controller._host").serve_file()
