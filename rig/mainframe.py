"""An FTP server that answers as that of z/OS does. It follows IBM's manual and the listings that Sqoop knew."""

import socket
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Self

from rig.server import HOST, PASSWORD, USER

MEMBERS = " Name     VV.MM   Created       Changed      Size  Init   Mod   Id"
DATA_SETS = "Volume Unit    Referred Ext Used Recfm Lrecl BlkSz Dsorg Dsname"
ENTRIES = {
    "disk": "WRK001 3390   2024/05/25  1   45  FB      80 27920  PS  {}",
    "tape": "T10427 Tape                                             {}",
    "migrated": "Migrated                                                {}",
}


class Session(StreamRequestHandler):
    server: "Mainframe"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.prefix, self.is_binary, self.has_lengths, self.user = USER.upper(), False, False, ""
        self.say("220-FTPD1 IBM FTP CS V2R5 at MVS1.\r\n220 Connection will close if idle for more than 5 minutes.")
        for line in self.rfile:
            self.server.heard.append(command := line.decode().strip())
            verb, _, rest = command.partition(" ")
            self.say(self.answer(verb.upper(), rest))

    def say(self, reply: str) -> None:
        self.wfile.write(reply.encode() + b"\r\n")

    def answer(self, verb: str, rest: str) -> str:
        match verb:
            case "USER":
                self.user = rest
                return "331 Send password please."
            case "PASS":
                is_known = (self.user, rest) == (USER, PASSWORD) or self.user == "anonymous"
                return "230 Logged on." if is_known else "530 PASS command failed"
            case "SYST":
                return "215 MVS is the operating system of this server. FTP Server is running on z/OS."
            case "PWD":
                return f"257 \"'{self.prefix}.'\" is working directory."
            case "CWD":
                self.prefix = rest.strip("'.").upper() if rest.startswith("'") else f"{self.prefix}.{rest}"
                return f'250 "{self.prefix}." is the working directory name prefix.'
            case "TYPE":
                self.is_binary = rest != "A"
                return "200 Representation type is set"
            case "SITE" if rest == "RDW":
                self.has_lengths = True
                return "200 SITE command was accepted"
            case "PASV":
                self.listener = socket.create_server((HOST, 0))
                port = self.listener.getsockname()[1]
                return f"227 Entering Passive Mode (127,0,0,1,{port // 256},{port % 256})"
            case "LIST":
                return self.list()
            case "RETR":
                return self.retrieve(rest)
            case "QUIT":
                return "221 Quit command received. Goodbye."
        return f"500 unknown command {verb}"

    def list(self) -> str:
        sets, start = self.server.data_sets, len(self.prefix) + 1
        members = [name[start:-1] for name in sets if name.startswith(f"{self.prefix}(")]
        # A member that no editor has saved has no statistics.
        statistics = " 01.03 2024/01/02 2024/03/04 05:06    10    10     0 OWNER"
        lines = [MEMBERS, *(f"{name:8}{statistics * (n % 2)}" for n, name in enumerate(members))]
        if not members:
            below = [name for name in sets if name.startswith(f"{self.prefix}.") and "(" not in name]
            lines = [DATA_SETS, *(ENTRIES[self.server.places.get(name, "disk")].format(name[start:]) for name in below)]
        if len(lines) == 1:
            return "550 No data sets found."
        self.send("".join(f"{line}\r\n" for line in lines).encode())
        return "250 List completed successfully."

    def retrieve(self, name: str) -> str:
        found = [full for full in (f"{self.prefix}({name})", f"{self.prefix}.{name}") if full in self.server.data_sets]
        if not found or self.server.places.get(found[0]) == "locked":
            return f"550 Data set {self.prefix}.{name} is allocated to another job"
        records = self.server.data_sets[found[0]]
        if not self.is_binary:
            self.send(b"".join(record.decode("cp037").encode("latin-1") + b"\r\n" for record in records))
        else:
            heads = [((len(record) + 4) << 16).to_bytes(4) * self.has_lengths for record in records]
            self.send(b"".join(head + record for head, record in zip(heads, records, strict=True)))
        if self.server.places.get(found[0]) == "damaged":
            return "451 Transfer aborted due to file error. File is catalogued."
        return "250 Transfer completed successfully."

    def send(self, data: bytes) -> None:
        self.say("125 Sending data set")
        with self.listener, self.listener.accept()[0] as connection:
            connection.sendall(data)


class Mainframe(ThreadingTCPServer):
    """`data_sets` has the records of each, in EBCDIC, by its full name.

    `places` may say that one is on tape or migrated, or that a member is locked or damaged.
    """

    daemon_threads = True

    def __init__(self) -> None:
        super().__init__((HOST, 0), Session)
        self.data_sets: dict[str, list[bytes]] = {}
        self.places: dict[str, str] = {}
        self.heard: list[str] = []
        self.options = ["--connect", f"{HOST}:{self.server_address[1]}", "--username", USER, "--password", PASSWORD]

    def put(self, name: str, *lines: str) -> None:
        self.data_sets[name] = [line.encode("cp037") for line in lines]

    def __enter__(self) -> Self:
        Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()
