"""For root: `as_user.py MODE COMMAND...`, where MODE is `ordinary` or `without-landlock`."""

import errno
import os
import stat
import subprocess
import sys
from pathlib import Path

from rlgrade.course import BUNDLED_COURSE

NOBODY = 65534


def open_the_way():
    """Python may lie in a folder that only root can enter. Uncover it, in this namespace only."""
    wanted = {
        Path(path).resolve() for path in (sys.base_prefix, sys.prefix, Path(__file__).parents[1])
    }
    handles = {path: os.open(path, os.O_PATH) for path in sorted(wanted)}
    closed = {
        each for path in wanted for each in path.parents if not each.stat().st_mode & stat.S_IXOTH
    }
    for folder in sorted(closed):
        if folder.exists():
            subprocess.run(["mount", "-t", "tmpfs", "-o", "mode=755", "none", folder], check=True)
    for path, handle in handles.items():
        if not path.exists():
            path.mkdir(parents=True)
            bind = ["mount", "--no-canonicalize", "--bind", f"/proc/self/fd/{handle}", path]
            subprocess.run(bind, check=True, pass_fds=[handle])


if __name__ == "__main__":
    mode, *command = sys.argv[1:]
    open_the_way()
    if mode == "ordinary":
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    else:
        import pyseccomp

        # As an instructor would close the installed course, which holds solutions.
        if BUNDLED_COURSE.exists():
            closing = ["mount", "-t", "tmpfs", "-o", "mode=700", "none", BUNDLED_COURSE]
            subprocess.run(closing, check=True)
        rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
        rules.add_rule(pyseccomp.ERRNO(errno.ENOSYS), "landlock_create_ruleset")
        rules.load()
    os.execv(command[0], command)
