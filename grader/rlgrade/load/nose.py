"""Stands in for `nose.tools`, which older notebooks import and today's Python cannot."""

import functools
import re
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def provide_nose() -> None:
    if "nose.tools" in sys.modules:
        return
    # Imported only now, since most notebooks have no use for it.
    import unittest

    case = unittest.TestCase()
    names = {
        re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name): getattr(case, name)
        for name in dir(case)
        if re.fullmatch("assert[A-Z][A-Za-z]*", name)
    }
    names |= {f"{name}s": method for name, method in names.items() if name.endswith("equal")}
    package, tools = ModuleType("nose"), ModuleType("nose.tools")
    vars(tools).update(names, ok_=case.assertTrue, eq_=case.assertEqual)
    vars(tools)["raises"] = functools.partial(_raises, case)
    vars(package)["tools"] = tools
    sys.modules.update({"nose": package, "nose.tools": tools})


def _raises(case: Any, *errors: type[Exception]) -> Callable[..., Any]:
    return lambda test: functools.partial(case.assertRaises, errors, test)
