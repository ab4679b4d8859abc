"""Finds the back ends: each is a module of this package, or a subpackage's module `backend`."""

from importlib import import_module
from inspect import getmembers, isabstract, isclass
from pkgutil import iter_modules

from archml.errors import InputError
from archml.measurement import backends
from archml.measurement.backends.contract import Backend, Request
from archml.simulator import MACHINES


def backend_classes() -> list[type[Backend]]:
    """Those that a `machine` can select."""
    names = (it.name + ".backend" * it.ispkg for it in iter_modules(backends.__path__))
    modules = (import_module(f"{backends.__name__}.{name}") for name in names)
    found = (kind for module in modules for _, kind in getmembers(module, isclass))
    kinds = [it for it in dict.fromkeys(found) if issubclass(it, Backend) and not isabstract(it)]
    return [kind for kind in kinds if kind.runs_binaries]


def select_backend(request: Request) -> Backend:
    for kind in backend_classes():
        if backend := kind.select(request):
            return backend
    names = dict.fromkeys([*MACHINES, *(kind.name for kind in backend_classes())])
    raise InputError(
        f"There is no machine or file '{request.machine}'. Give one of {', '.join(names)}, or the "
        "path of a machine file. `native` is the machine that this runs on."
    )
