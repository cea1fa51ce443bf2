"""Confines a process on Linux. docs/confinement.md says what this promises."""

import ctypes
import errno
import os
import resource
import signal
import site
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import py_landlock
from py_landlock import AccessFs, Landlock

from rlgrade.errors import UserError

MAX_FILE_BYTES = 64 * 2**20
MAX_OPEN_FILES = 24
SHARED_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm")
PR_SET_PDEATHSIG = 1
CLONE_THREAD = 0x10000

# All that computing, importing and using a scratch folder take. Any other call fails: there are
# no sockets, new processes, signals, or changes to a file's owner, mode or times.
HARMLESS_CALLS = """
    read readv pread64 write writev pwrite64 lseek close dup dup2 dup3 pipe pipe2
    stat lstat fstat newfstatat statx access faccessat faccessat2 readlink readlinkat getdents64
    getcwd chdir fsync fdatasync
    brk mmap munmap mremap mprotect madvise
    futex set_robust_list rseq sched_yield sched_getaffinity getcpu
    rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer pause
    poll ppoll select pselect6 epoll_create1 nanosleep clock_nanosleep
    clock_gettime clock_getres gettimeofday time times getrusage getrlimit sysinfo uname getrandom
    getpid gettid getuid geteuid getgid getegid exit exit_group
"""
WRITING_CALLS = "mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ftruncate"
# Not F_SETOWN or FIOSETOWN, with which a pipe signals any process.
FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)  # F_DUPFD to F_SETFL, and F_DUPFD_CLOEXEC
IOCTL_COMMANDS = (0x5401, 0x5413, 0x5450, 0x5451)  # TCGETS, TIOCGWINSZ, FIONCLEX, FIOCLEX


class Confinement:
    """Prepared once in the server, and entered by each child.

    Files are guarded by Landlock. Where the kernel has none, root gives the child a user id of
    its own, and file permissions guard them.
    """

    def __init__(self, secrets: Sequence[Path], memory_mb: int) -> None:
        self._memory = memory_mb * 2**20
        self._readable = _readable_paths()
        self._libc = ctypes.CDLL(None)
        self._user: int | None = None
        may_write = True
        try:
            py_landlock.get_abi_version()
        except py_landlock.LandlockError as error:
            if os.geteuid() != 0:
                raise UserError("this kernel has no Landlock") from error
            self._user = 40_000 + os.getpid() % 20_000
            self._check_permissions(self._user, secrets)
            may_write = not _open_to(self._user, SHARED_TEMPORARY, os.W_OK)
        else:
            self._check_allowlist(secrets)
            self._rules = _file_rules(self._readable)
        self._filter = _system_call_filter(may_write)

    def enter(self, scratch: Path) -> None:
        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        for kind, most in (
            (resource.RLIMIT_AS, used + self._memory),
            (resource.RLIMIT_FSIZE, MAX_FILE_BYTES),
            (resource.RLIMIT_NOFILE, MAX_OPEN_FILES),
            (resource.RLIMIT_CORE, 0),
        ):
            _, hard = resource.getrlimit(kind)
            limit = most if hard == resource.RLIM_INFINITY else min(most, hard)
            resource.setrlimit(kind, (limit, limit))
        if self._user is None:
            self._rules.allow_read_write(scratch).apply()
        else:
            os.chown(scratch, self._user, self._user)
            _become(self._user)
        self._libc.prctl(PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        self._filter.load()

    def _check_allowlist(self, secrets: Sequence[Path]) -> None:
        for secret in secrets:
            for folder in self._readable:
                if secret.resolve().is_relative_to(folder):
                    raise UserError(f"{secret} lies in {folder}, which student code has to read")

    def _check_permissions(self, user: int, secrets: Sequence[Path]) -> None:
        if exposed := _open_to(user, secrets, os.R_OK) or _open_to(user, secrets, os.X_OK):
            raise UserError(
                "this kernel has no Landlock, and other users can read these, which "
                f"`chmod go-rwx` would mend: {', '.join(exposed)}"
            )
        needed = [*self._readable, Path(tempfile.gettempdir())]
        if closed := set(map(str, needed)) - set(_open_to(user, needed, os.X_OK)):
            raise UserError(f"this kernel has no Landlock, and only root can read {min(closed)}")


def _readable_paths() -> list[Path]:
    """Python, its packages and the system's libraries. Not `sys.path`, which may hold a course."""
    packages = [find_spec(name) for name in ("rlgrade", "rlgrade_envs", "rlgrade_tools")]
    paths = _existing(
        *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
        *site.getsitepackages(),
        *([site.getusersitepackages()] if site.ENABLE_USER_SITE else []),
        *(Path(spec.origin).parent for spec in packages if spec and spec.origin),
        Path(sys.base_prefix, "lib"),
        *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    )
    return [path for path in paths if not any(other in paths for other in path.parents)]


def _file_rules(readable: Sequence[Path]) -> Landlock:
    rules = Landlock(strict=False).allow_read(*readable)
    rules.add_path_rule(*_existing("/dev/urandom", "/etc/ld.so.cache"), access=AccessFs.READ_FILE)
    return rules.add_path_rule(os.devnull, access=AccessFs.READ_FILE | AccessFs.WRITE_FILE)


def _existing(*paths: str | Path) -> list[Path]:
    return sorted({Path(path).resolve() for path in paths if Path(path).exists()})


def _become(user: int) -> None:
    os.setgroups([])
    os.setresgid(user, user, user)
    os.setresuid(user, user, user)


def _open_to(user: int, paths: Sequence[str | Path], mode: int) -> list[str]:
    """Return the paths to which `user` has this kind of access."""
    groups, group = os.getgroups(), os.getegid()
    try:
        os.setgroups([])
        os.setegid(user)
        os.seteuid(user)
        return [str(path) for path in paths if os.access(path, mode, effective_ids=True)]
    except OSError as error:
        raise UserError("this kernel has no Landlock, and root cannot change user") from error
    finally:
        os.seteuid(0)
        os.setegid(group)
        os.setgroups(groups)


def _system_call_filter(may_write: bool) -> Any:
    try:
        import pyseccomp as seccomp
    except RuntimeError as error:
        raise UserError("the library libseccomp is not installed") from error
    rules = seccomp.SyscallFilter(seccomp.ERRNO(errno.EPERM))

    def allow(call: str, *conditions: Any) -> None:
        # A negative number is a call that this architecture lacks.
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:
            rules.add_rule(seccomp.ALLOW, call, *conditions)

    for call in HARMLESS_CALLS.split() + (WRITING_CALLS.split() if may_write else []):
        allow(call)
    for call, commands in (("fcntl", FCNTL_COMMANDS), ("ioctl", IOCTL_COMMANDS)):
        for command in commands:
            allow(call, seccomp.Arg(1, seccomp.EQ, command))
    for call, flags in (("open", 1), ("openat", 2)):
        # Before Linux 6.2, Landlock lets a file that is opened for reading be truncated.
        changing = os.O_ACCMODE | os.O_CREAT | os.O_TRUNC
        allow(call, seccomp.Arg(flags, seccomp.MASKED_EQ, changing, os.O_RDONLY))
        for mode in (os.O_WRONLY, os.O_RDWR) if may_write else ():
            allow(call, seccomp.Arg(flags, seccomp.MASKED_EQ, os.O_ACCMODE, mode))
    allow("prlimit64", seccomp.Arg(2, seccomp.EQ, 0))
    allow("clone", seccomp.Arg(0, seccomp.MASKED_EQ, CLONE_THREAD, CLONE_THREAD))
    # A filter cannot see clone3's flags. This answer makes the C library use clone.
    rules.add_rule(seccomp.ERRNO(errno.ENOSYS), "clone3")
    return rules
