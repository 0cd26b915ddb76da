"""A loopback relay before a test server's HTTP port, which injects faults into chosen requests."""

import re
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from select import select

from rig.server import HOST

REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) /\S* HTTP/1.1\r\n")
REDIRECT = re.compile(rb"(?<=Location: http://)[^/]+:(\d+)")


@dataclass
class Fault:
    """Strikes the first request beyond `skip` whose head matches `pattern`, once `after` bytes of it have passed.

    `then` is: cut, which breaks the connection; lose, which lets the request work and breaks it before the answer;
    truncate, which breaks it after that many bytes of the answer instead; or hold, which waits for `release`.
    """

    pattern: str
    then: str
    after: int = 0
    skip: int = 0
    taken: bool = False
    struck: threading.Event = field(default_factory=threading.Event)
    release: threading.Event = field(default_factory=threading.Event)


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with suppress(ConnectionError), socket.create_connection((HOST, self.server.upstream)) as upstream:
            self.relay(self.request, upstream)

    def relay(self, client, upstream):
        gateway, fault, moved = self.server.gateway, None, 0
        for end in (client, upstream):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := (source := select([client, upstream], [], [])[0][0]).recv(1 << 18):
            asks = source is client
            if asks and REQUEST.match(data):
                fault, moved = gateway.see(data.partition(b"\r\n\r\n")[0].decode()), 0
            if fault and asks == (fault.then in ("cut", "hold")) and (moved := moved + len(data)) > fault.after:
                fault.struck.set()
                if fault.then != "hold" or not fault.release.wait() or gateway.closed:
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    client.close()
                    return
                fault = None
            if asks:
                upstream.sendall(gateway.edit(data))
            else:
                client.sendall(REDIRECT.sub(lambda found: gateway.before(int(found[1])).encode(), data, count=1))


class Listener(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64


class Gateway:
    """It follows redirects, so it stands before a NameNode's DataNodes too. `seen` has each request's head."""

    def __init__(self):
        self.faults = []
        self.seen = []
        self.edit = bytes
        self.closed = False
        self._listeners = {}
        self._lock = threading.Lock()

    def before(self, port):
        """The address that leads to `port`."""
        with self._lock:
            if port not in self._listeners:
                listener = self._listeners[port] = Listener((HOST, 0), Relay)
                listener.gateway, listener.upstream = self, port
                threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
            return "{}:{}".format(*self._listeners[port].server_address)

    def inject(self, pattern, then, after=0, skip=0):
        self.faults.append(Fault(pattern, then, after, skip))
        return self.faults[-1]

    def see(self, head):
        with self._lock:
            self.seen.append(head)
            for fault in self.faults:
                if not fault.taken and re.search(fault.pattern, head, re.DOTALL):
                    fault.skip -= 1
                    fault.taken = fault.skip < 0
                    if fault.taken:
                        return fault
        return None

    def count(self, pattern):
        return sum(bool(re.search(pattern, head, re.DOTALL)) for head in self.seen)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.closed = True
        for fault in self.faults:
            fault.release.set()
        for listener in self._listeners.values():
            listener.shutdown()
            listener.server_close()
