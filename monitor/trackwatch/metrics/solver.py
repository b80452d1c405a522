"""SciPy's solver for the assignment problem. TrackEval's ties fall the way that it breaks them."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from pathlib import Path

from trackwatch.model.frames import Floats, Ints


def _load() -> Callable[[Floats], tuple[Ints, Ints]]:
    # Importing scipy.optimize takes 50 MB, and longer than scoring a benchmark. Only this one
    # extension module is needed, but its name is private, so a later SciPy may have moved it.
    folders = getattr(find_spec("scipy"), "submodule_search_locations", ())
    spec = PathFinder.find_spec("_lsap", [str(Path(folder, "optimize")) for folder in folders])
    if spec and spec.loader:
        spec.loader.exec_module(module := module_from_spec(spec))
    else:
        module = import_module("scipy.optimize")
    solver: Callable[[Floats], tuple[Ints, Ints]] = module.linear_sum_assignment
    return solver


linear_sum_assignment = _load()
