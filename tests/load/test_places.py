import json

import pytest

from rlgrade.load.notebooks import as_stub
from rlgrade.load.places import locate

STUBS = {"toy.py": "import math\n\ndef f():\n    raise NotImplementedError\n"}


@pytest.mark.parametrize(
    "above",
    [
        "",
        "%%time\n",
        "# first\n%%writefile toy.py\n",
        "!echo one \\\n  two\n%matplotlib inline\n",
        "workbook.check(\n)\n",
        "some prose here\n\n",
    ],
)
def test_a_line_of_a_notebook_is_placed_in_its_cell(above):
    cells = [("markdown", "# Title"), ("code", "x = 1\n"), ("code", f"{above}sought = 2")]
    stored = {"cells": [{"cell_type": kind, "source": text} for kind, text in cells]}
    code = as_stub("hw.ipynb", json.dumps(stored).encode(), STUBS, ["f"]).code
    where = locate("toy.py", code.encode(), code.split("\n").index("sought = 2") + 1)
    line = above.count("\n") + 1
    assert (where.place, where.source) == (f"hw.ipynb, cell 3, line {line}", "sought = 2")
    assert "import math" in code and "def f" not in code


def test_a_line_of_a_file_stays_where_it_is():
    assert locate("toy.py", b"a = 1\nb = 2\n", 2).place == "toy.py, line 2"
