"""The floor: logs in, asks for a query's rows in binary form, and throws the bytes away. Arguments: URL, query."""

import socket
import struct
import sys
from urllib.parse import urlsplit

# Waking once for this many bytes spares both ends most of their system calls.
LOW_WATER = 256 << 10
TAIL = 64


def drain(descriptor: int, request: bytes) -> bytes:
    """`request` ends with a goodbye, so the reply ends with the connection. Returns the reply's last bytes."""
    with socket.fromfd(descriptor, socket.AF_INET, socket.SOCK_STREAM) as link:
        link.setblocking(True)
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVLOWAT, LOW_WATER)
        link.sendall(request)
        buffer, tail, total = bytearray(4 * LOW_WATER), b"", 0
        while size := link.recv_into(buffer):
            tail = (tail + buffer[max(size - TAIL, 0) : size])[-TAIL:]
            total += size
    print(f"bytes {total}")
    return tail


def from_postgres(url: str, query: bytes) -> bool:
    import psycopg2

    connection = psycopg2.connect(url)
    messages = {
        b"P": b"\0" + query + b"\0\0\0",
        b"B": b"\0\0" + struct.pack(">4h", 0, 0, 1, 1),
        b"E": bytes(5),
        b"S": b"",
        b"X": b"",
    }
    request = b"".join(kind + struct.pack(">i", len(body) + 4) + body for kind, body in messages.items())
    return b"SELECT " in drain(connection.fileno(), request)


def from_mysql(url: str, query: bytes) -> bool:
    import pymysql

    parts = urlsplit(url)
    login = {"host": parts.hostname, "port": parts.port, "user": parts.username, "password": parts.password}
    connection = pymysql.connect(**login, database=parts.path[1:], ssl_disabled=True)
    # Prepare, execute the session's first statement, and quit.
    commands = (b"\x16" + query, b"\x17" + struct.pack("<IBI", 1, 0, 1), b"\x01")
    request = b"".join(struct.pack("<I", len(command)) + command for command in commands)
    end_of_rows = drain(connection._sock.fileno(), request)[-9:]
    return end_of_rows[:3] == b"\x05\0\0" and end_of_rows[4] == 0xFE


if __name__ == "__main__":
    read = from_mysql if sys.argv[1].startswith("mysql") else from_postgres
    sys.exit(0 if read(sys.argv[1], sys.argv[2].encode()) else "The reply ended with an error")
