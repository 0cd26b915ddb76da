"""Speaks enough of SQL Server's protocol, TDS 7.4, for Microsoft's JDBC driver. It runs no SQL: a script answers."""

import io
import re
import socketserver
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from typing import Any, Self

from rig.server import HOST

BATCH, RPC, REPLY, ATTENTION, LOGIN, PRELOGIN = 1, 3, 4, 6, 16, 18
DONE, DONE_PROC, DONE_IN_PROC = 0xFD, 0xFE, 0xFF
MORE, FAILED, COUNTED, CANCELLED = 1, 2, 0x10, 0x20
EXECUTE_SQL, EXECUTE, PREPARE_AND_EXECUTE, UNPREPARE = 10, 12, 13, 15
LATIN1 = bytes.fromhex("0904d00034")
PACKET_BYTES = 4096


def wide(text: str, count: str = "B") -> bytes:
    return struct.pack(f"<{count}", len(text)) + text.encode("utf-16-le")


def token(code: int, body: bytes) -> bytes:
    return struct.pack("<BH", code, len(body)) + body


def done(code: int, status: int = 0, count: int = 0, command: int = 0xC5) -> bytes:
    return struct.pack("<BHHq", code, status, command, count)


def day_bytes(day: date) -> bytes:
    return (day.toordinal() - 1).to_bytes(3, "little")


def clock_bytes(clock: time | datetime) -> bytes:
    micros = ((clock.hour * 60 + clock.minute) * 60 + clock.second) * 10**6 + clock.microsecond
    return (10 * micros).to_bytes(5, "little")


# Each type's description, the size of a value's length, and a value's bytes.
TYPES: dict[str, tuple[bytes, str, Callable[[Any], bytes]]] = {
    "int": (b"\x26\4", "B", lambda value: struct.pack("<i", value)),
    "date": (b"\x28", "B", day_bytes),
    "time": (b"\x29\7", "B", clock_bytes),
    "datetime2": (b"\x2a\7", "B", lambda value: clock_bytes(value) + day_bytes(value)),
    "varchar": (b"\xa7\x90\1" + LATIN1, "H", lambda value: value.encode("cp1252")),
    "nvarchar": (b"\xe7\x90\1" + LATIN1, "H", lambda value: value.encode("utf-16-le")),
}


@dataclass
class Rows:
    columns: dict[str, str]
    rows: Sequence[Sequence[object]] = ()

    def tokens(self, end: int, described_only: bool) -> bytes:
        sent = struct.pack("<BH", 0x81, len(self.columns))
        sent += b"".join(struct.pack("<IH", 0, 9) + TYPES[kind][0] + wide(name) for name, kind in self.columns.items())
        for row in () if described_only else self.rows:
            sent += b"\xd1"
            for kind, value in zip(self.columns.values(), row, strict=True):
                _, size, encode = TYPES[kind]
                null = b"\0" if size == "B" else b"\xff\xff"
                sent += null if value is None else struct.pack(f"<{size}", len(encode(value))) + encode(value)
        return sent + done(end, MORE | COUNTED, len(self.rows), 0xC1)


@dataclass
class Counts:
    """Those of the table's triggers, and then the statement's own."""

    counts: Sequence[int]

    def tokens(self, end: int, _described_only: bool) -> bytes:
        return b"".join(done(end, MORE | COUNTED, count) for count in self.counts)


@dataclass
class Failure:
    number: int
    message: str

    def tokens(self, end: int, _described_only: bool) -> bytes:
        body = struct.pack("<IBB", self.number, 1, 16) + wide(self.message, "H") + wide("") + wide("") + bytes(4)
        return token(0xAA, body) + done(end, MORE | FAILED)


Answer = Rows | Counts | Failure


def take_parameter(request: io.BytesIO) -> object:
    def number(size: int) -> int:
        return int.from_bytes(request.read(size), "little")

    request.read(2 * number(1) + 1)
    kind = number(1)
    if kind in (0xA5, 0xA7, 0xE7):
        is_long = number(2) == 0xFFFF
        request.read(0 if kind == 0xA5 else len(LATIN1))
        if (size := number(8 if is_long else 2)) == (2**64 - 1 if is_long else 0xFFFF):
            return None
        data = b"".join(iter(lambda: request.read(number(4)), b"")) if is_long else request.read(size)
        return data if kind == 0xA5 else data.decode("utf-16-le" if kind == 0xE7 else "cp1252")
    scale = 0 if kind == 0x28 else number(1)
    if not (data := request.read(number(1))):
        return None
    if kind not in (0x28, 0x2A):
        return int.from_bytes(data, "little", signed=True)
    day = datetime.fromordinal(int.from_bytes(data[-3:], "little") + 1)
    return day + timedelta(microseconds=int.from_bytes(data[:-3], "little") * 10**6 // 10**scale)


class Conversation(socketserver.StreamRequestHandler):
    server: "ScriptedSqlServer"

    def handle(self) -> None:
        self.prepared: list[str] = []
        for kind, body in self.messages():
            reply = self.reply_to(kind, body)
            for start in range(0, len(reply), PACKET_BYTES - 8):
                part = reply[start : start + PACKET_BYTES - 8]
                is_last = start + len(part) == len(reply)
                self.wfile.write(struct.pack(">BBHHBB", REPLY, is_last, len(part) + 8, 51, 1, 0) + part)

    def messages(self) -> Iterator[tuple[int, bytes]]:
        body = b""
        while header := self.rfile.read(8):
            kind, status, size = struct.unpack(">BBH4x", header)
            body += self.rfile.read(size - 8)
            if status & 1:
                yield kind, body
                body = b""

    def reply_to(self, kind: int, body: bytes) -> bytes:
        if kind == PRELOGIN:  # Version 15, without encryption.
            return bytes.fromhex("00000b0006 0100110001 ff 0f0007d00000 02")
        if kind == LOGIN:
            changes = [b"\1" + wide("shop") + wide(""), b"\7\5" + LATIN1 + b"\0", b"\4" + 2 * wide(str(PACKET_BYTES))]
            welcome = token(0xAD, bytes.fromhex("01 74000004") + wide("Microsoft SQL Server") + b"\x0f\0\7\xd0")
            return b"".join(token(0xE3, change) for change in changes) + welcome + done(DONE)
        if kind == ATTENTION:
            return done(DONE, CANCELLED)
        request = io.BytesIO(body[int.from_bytes(body[:4], "little") :])
        if kind == BATCH:
            return self.server.answer(request.read().decode("utf-16-le"), [], DONE) + done(DONE, command=0)
        return b"".join(self.calls(request)) if kind == RPC else done(DONE)

    def calls(self, request: io.BytesIO) -> Iterator[bytes]:
        for more in iter(lambda: request.tell() < len(request.getvalue()), False):
            size = int.from_bytes(request.read(2), "little")
            name = int.from_bytes(request.read(2), "little") if size == 0xFFFF else request.read(2 * size)
            request.read(2)
            values: list[Any] = []
            while (following := request.getvalue()[request.tell() :][:1]) not in (b"", b"\xff"):
                values.append(take_parameter(request))
            more = bool(request.read(len(following)))
            yield self.call(name, values) + done(DONE_PROC, MORE * more, command=0xE0)

    def call(self, name: int | bytes, values: list[Any]) -> bytes:
        returned = struct.pack("<Bi", 0x79, 0)
        if isinstance(name, bytes):
            return self.server.answer(name.decode("utf-16-le"), values, DONE_IN_PROC) + returned
        if name == UNPREPARE:
            return returned
        if name == PREPARE_AND_EXECUTE:
            self.prepared.append(values[2])
            returned += b"\xac\0\0\0\1" + bytes(6) + b"\x26\4\4" + struct.pack("<i", len(self.prepared))
        sql = values[0] if name == EXECUTE_SQL else self.prepared[values[0] - 1 if name == EXECUTE else -1]
        given = values[{EXECUTE: 1, EXECUTE_SQL: 2, PREPARE_AND_EXECUTE: 3}[name] :]
        return self.server.answer(sql, given, DONE_IN_PROC) + returned


@dataclass(eq=False)
class ScriptedSqlServer(socketserver.ThreadingTCPServer):
    """The first pattern of `script` that a statement has gives its answer, or a function that does.

    `seen` has each statement with its parameters.
    """

    script: dict[str, Answer | Callable[[], Answer]] = field(default_factory=dict)
    seen: list[tuple[str, list[object]]] = field(default_factory=list)
    daemon_threads = True

    def __enter__(self) -> Self:
        super().__init__((HOST, 0), Conversation)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def connect_args(self) -> list[str]:
        url = f"jdbc:sqlserver://{HOST}:{self.server_address[1]};databaseName=shop;encrypt=false"
        return ["--connect", url, "--username", "etl", "--password", "unchecked"]

    def answer(self, sql: str, values: list[object], end: int) -> bytes:
        self.seen.append((sql, values))
        usual: dict[str, Answer] = {
            r"select (schema_name|system_user)": Rows({"name": "nvarchar"}, [["dbo"]]),
            r"^\W*select|sp_": Rows({f"c{number}": "nvarchar" for number in range(30)}),
        }
        for pattern, answer in [*self.script.items(), *usual.items()]:
            if re.search(pattern, sql, re.IGNORECASE | re.DOTALL):
                return (answer() if callable(answer) else answer).tokens(end, "fmtonly on" in sql.lower())
        return b""
