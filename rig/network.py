"""A network with nothing but loopback, for servers that cannot be told where to listen."""

import fcntl
import os
import socket
import struct
from collections.abc import Iterator
from contextlib import contextmanager

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


@contextmanager
def loopback_only() -> Iterator[None]:
    """Moves this thread, and the processes that it starts, to a network namespace of their own. It needs root."""
    with open("/proc/thread-self/ns/net") as outside:
        os.unshare(os.CLONE_NEWNET)
        try:
            with socket.socket() as control:
                fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
            yield
        finally:
            os.setns(outside, os.CLONE_NEWNET)


def require_loopback_only() -> None:
    # The kernel puts its idle tunnel devices into every namespace, so it is the routes that tell.
    with open("/proc/thread-self/net/route") as routes:
        if len(routes.readlines()) > 1:
            raise RuntimeError("This server would be reachable from other machines. Start it within loopback_only().")
