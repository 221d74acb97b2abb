"""Registers the built-in worlds with Gymnasium, without importing it before the user does."""

import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType

WORLDS = {
    "Bandit": "bandit",
    "Boxes": "boxes",
    "BoxesConstant": "boxes-constant",
    "Foraging": "foraging",
    "HungryThirsty": "hungry-thirsty",
}


def register_worlds() -> None:
    import gymnasium

    for title, world in WORLDS.items():
        if (name := f"orexis/{title}-v0") not in gymnasium.registry:
            gymnasium.register(name, "orexis.simulation.exports.world_env:built_in", kwargs={"world": world})


def register_when_imported() -> None:
    """Gymnasium has no plug-ins, and importing it would be most of the time that `orexis --help` takes."""
    if "gymnasium" in sys.modules:
        register_worlds()
    else:
        sys.meta_path.insert(0, _Watcher())


class _Watcher:
    """Leaves the finding and loading of Gymnasium to others, and registers once it has loaded."""

    _is_asking = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "gymnasium" or self._is_asking:
            return None
        self._is_asking = True
        try:
            spec = find_spec(name)
        finally:
            self._is_asking = False
        if spec is not None and spec.loader is not None:
            load = spec.loader.exec_module

            def load_and_register(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:  # a loader may serve other modules too
                    register_worlds()

            spec.loader.exec_module = load_and_register  # type: ignore[method-assign]
        return spec
