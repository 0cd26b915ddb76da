"""The same routes with the server 2 ms away. A relay in this process adds the delay, and takes some of the cores."""

import socket
import time
from contextlib import suppress
from dataclasses import replace
from queue import Queue
from socketserver import BaseRequestHandler, ThreadingTCPServer
from threading import Thread

from bench.route import Command, Job, Route
from rig import ServerDatabase
from rig.server import HOST

ONE_WAY_SECONDS = 0.001
CHUNK_BYTES = 1 << 20
CHUNKS_IN_FLIGHT = 64


def carry(source: socket.socket, sink: socket.socket) -> None:
    """Passes each byte on once it is due, without holding up the bytes behind it."""
    in_flight: Queue[tuple[float, bytes]] = Queue(CHUNKS_IN_FLIGHT)

    def deliver() -> None:
        while (chunk := in_flight.get())[1]:
            time.sleep(max(chunk[0] - time.monotonic(), 0))
            with suppress(OSError):
                sink.sendall(chunk[1])
        with suppress(OSError):
            sink.shutdown(socket.SHUT_WR)

    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    delivery = Thread(target=deliver, daemon=True)
    delivery.start()
    with suppress(OSError):
        while data := source.recv(CHUNK_BYTES):
            in_flight.put((time.monotonic() + ONE_WAY_SECONDS, data))
    in_flight.put((0, b""))
    delivery.join()


def start_relay(job: Job, port: int) -> int:
    class Link(BaseRequestHandler):
        def handle(self) -> None:
            with socket.create_connection((HOST, port)) as upstream:
                requests = Thread(target=carry, args=(self.request, upstream), daemon=True)
                requests.start()
                carry(upstream, self.request)
                requests.join()

    relay = job.shop.stack.enter_context(ThreadingTCPServer((HOST, 0), Link))
    job.shop.stack.callback(relay.shutdown)
    Thread(target=relay.serve_forever, daemon=True).start()
    return relay.server_address[1]


def distant(route: Route) -> Route:
    def commands(job: Job) -> list[Command]:
        assert isinstance(job.db, ServerDatabase)
        port = job.db.server.port
        relay = job.shop.once(("relay", port), lambda: start_relay(job, port))
        return route.commands(replace(job, db=replace(job.db, via_port=relay)))

    return replace(route, label=f"2ms-{route.label}", commands=commands)
