"""Which system calls a confined program may make. All that is not listed fails as if it did not exist.

Landlock guards the contents of files. This list closes what it leaves open: sockets, files' modes, owners
and times, other processes, shared memory, namespaces, and leaving the process group.
"""

import os
from typing import NamedTuple

_FILES = """
    read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek sendfile copy_file_range
    creat close close_range dup dup2 dup3 pipe pipe2 ftruncate fsync fdatasync fadvise64 umask
    stat lstat fstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink readlinkat
    getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
"""
_MEMORY = "brk mmap munmap mremap mprotect madvise msync mincore membarrier"
_WAITING = """
    futex poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2
    nanosleep clock_nanosleep pause sched_yield wait4 waitid restart_syscall
"""
# Not `timer_create`, with which a paused server could wake itself.
_OWN_PROCESS = """
    execve exit exit_group arch_prctl set_tid_address set_robust_list rseq getrlimit setrlimit getrusage times
    getpid getppid gettid getpgrp getuid geteuid getgid getegid getresuid getresgid getgroups
    rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait sigaltstack
    alarm setitimer getitimer
"""
_MACHINE = "uname sysinfo getcpu sched_getaffinity getrandom time gettimeofday clock_gettime clock_getres"
# The only sockets are connected pairs, which runtimes use among their own threads.
_SOCKET_PAIRS = "sendto recvfrom sendmsg recvmsg shutdown getsockname"

ALLOWED = " ".join((_FILES, _MEMORY, _WAITING, _OWN_PROCESS, _MACHINE, _SOCKET_PAIRS)).split()

# Put to the warden, which counts processes and knows which of them belong to the program.
SPAWNING = ("clone", "fork", "vfork")
SIGNALLING = ("kill", "tkill", "tgkill")


class Condition(NamedTuple):
    """Allows `call` when its argument at `position`, masked, equals `value`."""

    call: str
    position: int
    value: int
    mask: int = 0xFFFFFFFF


# F_DUPFD, F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_DUPFD_CLOEXEC. Not F_SETOWN, which aims signals.
_FCNTL_COMMANDS = (0, 1, 2, 3, 4, 1030)
# TCGETS, TCGETS2, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_IOCTL_REQUESTS = (0x5401, 0x802C542A, 0x541B, 0x5421, 0x5450, 0x5451)
# PR_SET_PDEATHSIG, PR_GET_DUMPABLE, PR_SET_NAME, PR_GET_NAME
_PRCTL_OPTIONS = (1, 3, 15, 16)
_SOCK_STREAM, _SOCK_TYPE_MASK = 1, 0xF

CONDITIONS = (
    *(Condition("fcntl", 1, command) for command in _FCNTL_COMMANDS),
    *(Condition("ioctl", 1, request) for request in _IOCTL_REQUESTS),
    *(Condition("prctl", 0, option) for option in _PRCTL_OPTIONS),
    Condition("prlimit64", 0, 0),
    # A datagram pair could send to any socket file.
    Condition("socketpair", 1, _SOCK_STREAM, _SOCK_TYPE_MASK),
    # Before its third version, Landlock lets a file that is opened for reading be truncated.
    *(
        Condition(call, position, value, mask)
        for call, position in (("open", 1), ("openat", 2))
        for value, mask in ((0, os.O_TRUNC), (os.O_WRONLY, 0b11), (os.O_RDWR, 0b11))
    ),
)
