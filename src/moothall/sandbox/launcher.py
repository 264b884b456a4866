"""Confine a program, start it and outlive it, as the first process in a Linux sandbox.

This runs as a script, with the standard library alone. With no arguments it only tries Landlock.
"""

import ctypes
import errno
import json
import os
import shutil
import signal
import struct
import sys
from pathlib import Path
from typing import Any, NoReturn

NOT_STARTED = 125
"""The exit status when it is the sandbox that failed, and not the program."""
TIMED_OUT = 124
"""In a container, which would outlive a killed Moothall if it did not keep its own time."""

ENVIRONMENT = {
    "LANG": "C.UTF-8",
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",  # its buffers for each core would use up the memory limit
}

SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store"),
    *("/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts", "/etc/localtime", "/etc/mime.types"),
    *("/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/services", "/etc/protocols"),
)
_DEVICES = ("/dev/null", "/dev/zero", "/dev/random", "/dev/urandom")

# From linux/prctl.h, linux/landlock.h and seccomp.h.
_PR_SET_PDEATHSIG = 1
_PR_SET_DUMPABLE = 4
_PR_SET_CHILD_SUBREAPER = 36
_PR_SET_NO_NEW_PRIVS = 38
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_EXECUTE = 1
_WRITE = 2
_READ = 4
_LIST_FOLDER = 8
_MAKE_DEVICE = 1 << 6 | 1 << 11
_ALLOW = 0x7FFF0000
_FAIL_WITH = 0x00050000

# Landlock governs opening files. It leaves sockets, ownership, modes and much else open, so all
# but these system calls fail.
_ALLOWED_CALLS = """
    access alarm arch_prctl brk chdir clock_getres clock_gettime clock_nanosleep close close_range
    copy_file_range creat dup dup2 dup3 epoll_create epoll_create1 epoll_ctl epoll_pwait epoll_wait
    eventfd2 execve exit exit_group faccessat faccessat2 fadvise64 fchdir fcntl fdatasync flock fork
    fstat fstatfs fsync ftruncate futex getcpu getcwd getdents getdents64 getegid geteuid getgid
    getgroups getitimer getpeername getpgid getpgrp getpid getppid getpriority getrandom getresgid
    getresuid getrlimit getrusage getsid getsockname getsockopt gettid gettimeofday getuid link
    linkat lseek lstat madvise membarrier mkdir mkdirat mmap mprotect mremap msync munmap nanosleep
    newfstatat pause pipe pipe2 poll ppoll pread64 preadv pselect6 pwrite64 pwritev read readlink
    readlinkat readv recvfrom recvmsg rename renameat renameat2 restart_syscall rmdir rseq
    rt_sigaction rt_sigpending rt_sigprocmask rt_sigreturn rt_sigsuspend rt_sigtimedwait
    sched_getaffinity sched_yield select sendfile sendmsg sendto set_robust_list set_tid_address
    setitimer setrlimit setsockopt shutdown sigaltstack stat statfs statx symlink symlinkat sysinfo
    time timerfd_create timerfd_settime times umask uname unlink unlinkat vfork wait4 waitid write
    writev
"""
# These would reach any file that has a name. They report success, so that copying a file works.
_IGNORED_CALLS = "chmod fchmod fchmodat chown fchown fchownat lchown utime utimes utimensat"


def main(plan: dict[str, Any]) -> NoReturn:
    """Fill the working folder, run the plan's command, and exit with its status."""
    if "work" in plan:
        Path(plan["work"]).mkdir(exist_ok=True)
        os.chdir(plan["work"])
        signal.signal(signal.SIGALRM, lambda *_: os._exit(TIMED_OUT))
        signal.setitimer(signal.ITIMER_REAL, plan["seconds"])
    shutil.copytree(plan["seed"], ".", dirs_exist_ok=True)
    links = {}
    for target in Path(plan["given"]).iterdir():
        path = Path(target.name)
        path.symlink_to(target)
        os.utime(path, (1, 1), follow_symlinks=False)  # a link that is made anew has another time
        links[path] = _identity(path)
    libc = ctypes.CDLL(None)
    signal.signal(signal.SIGTERM, _end_everything)
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM, 0, 0, 0)  # end it all if Moothall is killed
    libc.prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphans stay where they are counted
    libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # the program cannot open our streams in /proc
    child = os.fork()
    if child == 0:
        _become_program(plan)
    pid, status = os.wait()
    while pid != child:  # an orphan has ended
        pid, status = os.wait()
    for path, identity in links.items():
        if not path.is_symlink() or _identity(path) != identity:
            sys.exit(f"The draft replaced {path}, which it was given to read.")
    code = os.waitstatus_to_exitcode(status)
    if code == TIMED_OUT and "work" in plan:
        code = 1  # in a container, that status is ours alone
    sys.exit(128 - code if code < 0 else code)


def _identity(link: Path) -> tuple[int, ...]:
    """Return what changes if the link is moved or replaced, even if it is then put back."""
    status = link.lstat()
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns


def _end_everything(*_: object) -> None:
    if os.getpid() != 1:  # the end of a namespace's first process is the end of all in it
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _become_program(plan: dict[str, Any]) -> NoReturn:
    import resource

    try:
        for name, wanted in plan["rlimits"].items():
            kind = getattr(resource, name)
            ceiling = resource.getrlimit(kind)[1]
            limit = wanted if ceiling == resource.RLIM_INFINITY else min(wanted, ceiling)
            resource.setrlimit(kind, (limit, limit))
        if plan["landlock"]:
            _confine(plan["readable"], plan["writable"])
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(plan["command"][0], plan["command"])
    except OSError as error:
        print(f"The sandbox could not start {plan['command'][0]}: {error}", file=sys.stderr)
    os._exit(NOT_STARTED)


def _confine(readable: list[str], writable: list[str]) -> None:
    libc = ctypes.CDLL(None, use_errno=True)
    seccomp = ctypes.CDLL("libseccomp.so.2")
    _checked(libc.prctl(_PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    version = _restrict_files(libc, readable, writable)
    _checked(libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24)))  # none, even for root
    _restrict_calls(seccomp, signals_are_scoped=version >= 6)


def _restrict_files(libc: ctypes.CDLL, readable: list[str], writable: list[str]) -> int:
    """Apply Landlock to this process, and return the version of Landlock that the kernel has."""
    version = libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1)
    if version < 1:
        raise OSError("this kernel has no Landlock")
    everything = (1 << {1: 13, 2: 14, 3: 15, 4: 15}.get(version, 16)) - 1
    scopes = 0b11 if version >= 6 else 0  # abstract sockets and signals
    attributes = struct.pack("QQQ", everything, 0, scopes)
    ruleset = _checked(libc.syscall(_CREATE_RULESET, attributes, ctypes.c_size_t(24), 0))
    for paths, rights in (
        (readable, _EXECUTE | _READ | _LIST_FOLDER),
        (_DEVICES, _READ | _WRITE),
        (writable, everything & ~_MAKE_DEVICE),
    ):
        for path in filter(Path.exists, map(Path, paths)):
            granted = rights if path.is_dir() else rights & ~_LIST_FOLDER
            rule = struct.pack("=Qi", granted, os.open(path, os.O_PATH))
            _checked(libc.syscall(_ADD_RULE, ruleset, 1, rule, 0))
    _checked(libc.syscall(_RESTRICT_SELF, ruleset, 0))
    return int(version)


def _restrict_calls(seccomp: ctypes.CDLL, signals_are_scoped: bool) -> None:
    """Apply a seccomp filter that allows only the listed system calls."""
    seccomp.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(seccomp.seccomp_init(_FAIL_WITH | errno.ENOSYS))

    def add(action: int, name: str, *conditions: tuple[int, int, int]) -> None:
        """A condition is (argument, mask, the value that the masked argument must have)."""
        masked_equal = 7
        packed = b"".join(struct.pack("IIQQ", a, masked_equal, m, v) for a, m, v in conditions)
        number = seccomp.seccomp_syscall_resolve_name(name.encode())
        if number >= 0 and seccomp.seccomp_rule_add_array(
            rules, action, number, len(conditions), packed
        ):
            raise OSError(f"seccomp refused the rule for {name}")

    for name in _ALLOWED_CALLS.split() + (["kill", "tgkill"] if signals_are_scoped else []):
        add(_ALLOW, name)
    for name in _IGNORED_CALLS.split():
        add(_FAIL_WITH | 0, name)
    for name in ("listxattr", "llistxattr", "flistxattr"):
        add(_FAIL_WITH | errno.ENOTSUP, name)
    add(_FAIL_WITH | errno.EPERM, "socket")
    add(_ALLOW, "socketpair", (1, 0xF, 1))  # streams only: a datagram can go to any address
    add(_ALLOW, "clone", (0, 0x7E020000, 0))  # no new namespaces
    add(_ALLOW, "prlimit64", (0, 0xFFFFFFFF, 0))  # its own limits only
    for request in (0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451):  # isatty, FIONBIO and kin
        add(_ALLOW, "ioctl", (1, 0xFFFFFFFF, request))
    # Before its third version, Landlock lets a file that is opened for reading be truncated.
    for name, flags in (("open", 1), ("openat", 2)):
        for mask, value in ((os.O_TRUNC, 0), (3, os.O_WRONLY), (3, os.O_RDWR)):
            add(_ALLOW, name, (flags, mask, value))
    if seccomp.seccomp_load(rules):
        raise OSError("this kernel has no seccomp")


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    if sys.argv[1:]:
        main(json.loads(sys.argv[1]))
    _confine([], [])
