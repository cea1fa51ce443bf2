"""`python -m rlgrade.check.trial ASSIGNMENT CODE OUT` writes the public checks' result to OUT."""

import os
import sys
from dataclasses import replace
from pathlib import Path

import msgspec

from rlgrade.calls.local import LocalRunner
from rlgrade.check.public import check_locally
from rlgrade.course import Assignment

if __name__ == "__main__":
    public, code, out = map(Path, sys.argv[1:])
    assignment = Assignment.read(public)
    result = check_locally(assignment, lambda: LocalRunner.for_folder(assignment, code))
    out.write_bytes(msgspec.msgpack.encode(replace(result, notes=())))
    os._exit(0)  # Without waiting for any thread that the code started.
