"""A loopback relay in front of a test server, which can watch, hold or cut the traffic."""

import math
import socket
import socketserver
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from select import select

from rig.server import HOST


@dataclass
class Fault:
    """Strikes once: at a byte of all the connections' replies or requests, or at the first packet with some text.

    `then` is close, reset, "lose the answer" for a request that is carried out first, or a function to call before
    the packet goes on. After a cut, the next `refusals` connections are closed at once.
    """

    at: int | bytes
    then: object = "close"
    in_requests: bool = False
    refusals: int = 0
    struck: bool = False


class Relay(socketserver.BaseRequestHandler):
    def handle(self):
        if self.server.refusals > 0:
            self.server.refusals -= 1
            return
        with suppress(ConnectionError), socket.create_connection((HOST, self.server.db.server.port)) as upstream:
            self.relay(self.request, upstream)

    def relay(self, client, upstream):
        proxy, sent = self.server, 0
        for end in (client, upstream):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while True:
            source = select([client, upstream], [], [])[0][0]
            if not (data := source.recv(65536)):
                return
            if not self.pass_faults(data, source is client, client, upstream):
                return
            if source is client:
                upstream.sendall(data)
                continue
            data = proxy.edit_greeting(data) if sent == 0 else data
            proxy.replies += data
            client.sendall(data)
            if sent < proxy.limit <= sent + len(data):
                proxy.reached_limit.set()
                if proxy.then == "reset":
                    client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
                    client.close()
                if proxy.then != "hold":
                    return
                proxy.release.wait()
            sent += len(data)

    def pass_faults(self, data, is_request, client, upstream):
        """Returns whether the connection goes on."""
        fault, place = self.server.find_fault(data, is_request)
        if fault is None:
            return True
        if callable(fault.then):
            fault.then()
            return True
        if fault.then == "lose the answer":
            upstream.sendall(data)
            upstream.recv(65536)
        else:
            (upstream if is_request else client).sendall(data[:place])
        if fault.then == "reset":
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            client.close()
        self.server.refusals += fault.refusals
        return False


class Proxy(socketserver.ThreadingTCPServer):
    """Once a connection has carried `limit` bytes of replies, `then` happens to it: close, reset or hold."""

    daemon_threads = True
    request_queue_size = 64

    def __init__(self, db, limit=math.inf, then="close", edit_greeting=bytes, host=HOST, faults=()):
        super().__init__((host, 0), Relay)
        self.db = replace(db, via_host=host, via_port=self.server_address[1])
        self.limit = limit
        self.then = then
        self.edit_greeting = edit_greeting
        self.replies = bytearray()
        self.reached_limit = threading.Event()
        self.release = threading.Event()
        self.faults = faults
        self.refusals = 0
        # The bytes of replies, and of requests.
        self.carried = [0, 0]
        self._counting = threading.Lock()

    def find_fault(self, data, is_request):
        with self._counting:
            before = self.carried[is_request]
            self.carried[is_request] += len(data)
            for fault in self.faults:
                place = data.find(fault.at) if isinstance(fault.at, bytes) else fault.at - before
                if not fault.struck and fault.in_requests == is_request and 0 <= place < len(data):
                    fault.struck = True
                    return fault, place
        return None, 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()
