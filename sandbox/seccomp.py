"""System-call filters: what no candidate or judge may do, whatever else confines it."""

from __future__ import annotations

import ctypes
import errno
import platform
import socket
import struct
from dataclasses import dataclass

from . import linux

_ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_NEWEST_KNOWN_CALL = 452

# Each call's number on x86_64 and on aarch64, from the kernel's tables.
# fmt: off
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "ioctl": (16, 29), "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195),
    "socket": (41, 198), "socketpair": (53, 199), "clone": (56, 220), "kill": (62, 129),
    "semget": (64, 190), "semop": (65, 193), "semctl": (66, 191), "msgget": (68, 186),
    "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187), "fcntl": (72, 25),
    "chmod": (90, None), "fchmod": (91, 52), "chown": (92, None), "fchown": (93, 55),
    "lchown": (94, None), "ptrace": (101, 117), "syslog": (103, 116), "setpgid": (109, 154),
    "setsid": (112, 157), "rt_sigqueueinfo": (129, 138), "utime": (132, None),
    "setpriority": (141, 140), "sched_setparam": (142, 118), "sched_setscheduler": (144, 119),
    "prctl": (157, 167), "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "tkill": (200, 130), "sched_setaffinity": (203, 122), "semtimedop": (220, 192),
    "tgkill": (234, 131), "utimes": (235, None), "mq_open": (240, 180), "mq_unlink": (241, 181),
    "add_key": (248, 217), "request_key": (249, 218), "keyctl": (250, 219),
    "ioprio_set": (251, 30), "inotify_add_watch": (254, 27), "fchownat": (260, 54),
    "futimesat": (261, None), "fchmodat": (268, 53), "unshare": (272, 97),
    "utimensat": (280, 88), "rt_tgsigqueueinfo": (297, 240), "perf_event_open": (298, 241),
    "fanotify_init": (300, 262), "prlimit64": (302, 261), "setns": (308, 268),
    "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "sched_setattr": (314, 274), "memfd_create": (319, 279), "bpf": (321, 280),
    "userfaultfd": (323, 282), "pidfd_send_signal": (424, 424), "io_uring_setup": (425, 425),
    "clone3": (435, 435), "pidfd_getfd": (438, 438), "memfd_secret": (447, 447),
    "fchmodat2": (452, 452), "timer_create": (222, 107), "seccomp": (317, 277),
}
# fmt: on


@dataclass(frozen=True)
class Rule:
    """Calls that fail with `error`; 0 makes them do nothing and report success.

    With None, they wait for an answer from whoever listens to the filter.
    With `unless` or `when`, that depends on whether the masked argument has one of those values.
    """

    calls: str
    error: int | None = errno.EPERM
    argument: int = 0
    mask: int = 0xFFFFFFFF
    unless: tuple[int, ...] = ()
    when: tuple[int, ...] = ()


ALWAYS = [
    Rule("socket", unless=(socket.AF_UNIX,)),
    Rule("ptrace process_vm_readv process_vm_writev pidfd_getfd"),
    # The tree stays in one process group, so one signal ends all of it, however fast it forks.
    Rule("setsid setpgid", error=0),
    # These make things that outlive a process, or memory that is not counted as resident.
    Rule("shmget shmat shmctl semget semop semtimedop semctl msgget msgsnd msgrcv msgctl"),
    Rule("mq_open mq_unlink add_key request_key keyctl memfd_secret"),
    Rule("setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr", errno.ENOTSUP),
    Rule("prctl", when=(linux.PR_SET_DUMPABLE,)),  # would hide the tree from the supervisor
    # A process may change its own limits and scheduling, and nobody else's.
    Rule(
        "prlimit64 sched_setaffinity sched_setparam sched_setscheduler sched_setattr", unless=(0,)
    ),
    Rule("setpriority", unless=(0,)),
    Rule("setpriority", argument=1, unless=(0,)),
    Rule("unshare setns io_uring_setup bpf perf_event_open userfaultfd syslog ioprio_set"),
    Rule("clone", mask=0x7E020000, unless=(0,)),  # the flags for new namespaces
    Rule("clone3", errno.ENOSYS),  # a filter cannot read its flags; the C library falls back
]

# More memory that is not counted. CUDA does not start without it.
WITHOUT_GPU = [Rule("memfd_create")]

# What Landlock leaves open where the host's files and sockets are in reach.
SHARED_HOST = [
    Rule("socket inotify_add_watch fanotify_init"),
    Rule("socketpair", argument=1, mask=0xF, unless=(socket.SOCK_STREAM, socket.SOCK_SEQPACKET)),
    Rule("utime utimes futimesat utimensat", error=0),
    Rule("chown fchown lchown fchownat"),
    Rule("ioctl", argument=1, when=(0x40086602, 0x401C5820)),  # set a file's flags
]

_CHMOD = "chmod fchmod fchmodat fchmodat2"
IGNORED_CHMOD = [Rule(_CHMOD, error=0)]
# A listener of the command's own could let the call through.
REPORTED_CHMOD = [Rule(_CHMOD, error=None), Rule("seccomp")]

# A timed program stays on its cores, and sets no timer that wakes it from a pause.
TIMED = [Rule("sched_setaffinity", error=0), Rule("timer_create", errno.ENOSYS)]

# For kernels whose Landlock cannot keep signals inside the tree.
NO_SIGNALS = [
    Rule("kill", unless=(0,)),
    Rule("tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal"),
    Rule("fcntl", argument=1, when=(8, 15)),  # F_SETOWN, F_SETOWN_EX
    Rule("ioctl", argument=1, when=(0x8901, 0x8902)),  # FIOSETOWN, SIOCSPGRP
]

_LOAD, _AND, _IF_EQUAL, _IF_GREATER, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_ALLOW, _FAIL, _REPORT = 0x7FFF0000, 0x00050000, 0x7FC00000
Instruction = tuple[int, int, int, int]  # operation, lines to skip if true, if false, operand


class Filter:
    """Compiled once, and installed in each new process."""

    def __init__(self, rules: list[Rule]) -> None:
        machine = platform.machine()
        if machine not in _ARCHITECTURES:
            raise OSError(f"there is no system-call filter for {machine}")
        program: list[Instruction] = [
            (_LOAD, 0, 0, 4),
            (_IF_EQUAL, 0, 2, _ARCHITECTURES[machine]),
            (_LOAD, 0, 0, 0),
            (_IF_GREATER, 0, 1, _NEWEST_KNOWN_CALL),
            (_RETURN, 0, 0, _FAIL | errno.ENOSYS),
        ]
        for rule in rules:
            numbers = [_NUMBERS[name][machine == "aarch64"] for name in rule.calls.split()]
            program += _compile(rule, [number for number in numbers if number is not None])
        program.append((_RETURN, 0, 0, _ALLOW))
        self._code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in program))
        self._header = struct.pack("HP", len(program), ctypes.addressof(self._code))

    def install(self) -> None:
        filter_mode = 2
        linux.prctl(linux.PR_SET_SECCOMP, filter_mode, self._header)

    def listen(self) -> int:
        """Install it. Returns the file through which its reports arrive."""
        number = _NUMBERS["seccomp"][platform.machine() == "aarch64"]
        set_filter, new_listener = 1, 8
        return linux.call("syscall", number, set_filter, new_listener, self._header)


def _compile(rule: Rule, numbers: list[int]) -> list[Instruction]:
    """Instructions that expect the call's number to be loaded, and leave it so."""
    body = [(_RETURN, 0, 0, _REPORT if rule.error is None else _FAIL | rule.error)]
    if values := rule.unless or rule.when:
        body = [
            (_LOAD, 0, 0, 16 + 8 * rule.argument),
            (_AND, 0, 0, rule.mask),
            *_any_of(
                list(values), on_match=1 if rule.unless else 0, else_skip=1 if rule.when else 0
            ),
            *body,
            (_LOAD, 0, 0, 0),
        ]
    return [*_any_of(numbers, on_match=0, else_skip=len(body)), *body]


def _any_of(values: list[int], *, on_match: int, else_skip: int) -> list[Instruction]:
    last = len(values) - 1
    return [
        (_IF_EQUAL, last - index + on_match, else_skip if index == last else 0, value)
        for index, value in enumerate(values)
    ]
