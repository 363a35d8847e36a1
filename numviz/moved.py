"""Released module paths that have moved. Each still imports, as the very same module."""

import importlib
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType

_FIGURE_PACKAGES = {
    "paper": "aggregated baselines boundary landscape leading_token nogo slots table tokens "
    "triangle",
    "gradients": "explorer home logits race race_paths",
    "evidence": "claims claims_estimation claims_tokens embeddings embeddings_source lab "
    "lab_settings number_line score tuner",
}
MOVED = {
    "numviz.analysis.claims.search": "numviz.analysis.search",
    "numviz.figures.text": "numviz.writing.numbers",
    **{
        f"numviz.figures.{name}": f"numviz.figures.{package}.{name}"
        for package, names in _FIGURE_PACKAGES.items()
        for name in names.split()
    },
}


class MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        return ModuleSpec(name, self) if name in MOVED else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(MOVED[module.__name__])
