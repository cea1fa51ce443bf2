"""Each learning platform's download, roster and upload.

A platform is a module of this package with a `PLATFORM`. Adding one changes no other file.
"""

import functools
import importlib
import pkgutil

from rlgrade.platforms.base import Platform


@functools.cache
def platforms() -> dict[str, Platform]:
    """By name, with those whose file names are the most distinctive first."""
    names = [f"{__name__}.{module.name}" for module in pkgutil.iter_modules(__path__)]
    modules = map(importlib.import_module, names)
    found = [module.PLATFORM for module in modules if hasattr(module, "PLATFORM")]
    return {each.name: each for each in sorted(found, key=lambda each: not each.distinctive)}
