"""A real Kafka broker, and its own Java consumer."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from rig.control import ControlledServer
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, USER, free_port

MODULES = "org.apache.kafka.common.security"
# Has USER's password, and only the rights that `allow` gives.
GUEST = "guest"


class Message(NamedTuple):
    partition: int
    key: bytes | None
    value: bytes | None


class Kafka(ControlledServer):
    """`brokers` has no security. With a `kdc`, `addresses` also has these listeners.

    "mutual" is TLS that wants a client's certificate from the same authority. "login" is TLS with PLAIN or
    SCRAM-SHA-512 for USER and PASSWORD. "kerberos" is GSSAPI without TLS, for the service kafka.
    """

    product = "Kafka"

    def topics(self) -> list[str]:
        return [name.decode() for (name,) in self.request("topics")]

    def create(self, topic: str, partitions: int = 1, *settings: str) -> None:
        self.request("create", topic, partitions, *settings)

    def allow(self, kind: str, prefix: str, operation: str) -> None:
        """`kind` is TOPIC, GROUP or TRANSACTIONAL_ID."""
        self.request("allow", kind, prefix, GUEST, operation)

    def has_open_transaction(self, topic: str) -> bool:
        """One stays open for a moment after its commit."""
        return bool(self.request("open", topic))

    @contextmanager
    def paused(self) -> Iterator[None]:
        self._process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self._process.send_signal(signal.SIGCONT)

    def read(self, topic: str, isolation: str = "read_committed") -> list[Message]:
        """What the topic shows now."""
        return [Message(int(partition), key, value) for partition, key, value in self.request("read", topic, isolation)]

    def _bring_up(self) -> None:
        protocols = {"controller": "PLAINTEXT", "open": "PLAINTEXT"}
        if self.kdc:
            protocols |= {"mutual": "SSL", "login": "SASL_SSL", "kerberos": "SASL_PLAINTEXT"}
        ports = {name: free_port() for name in protocols}
        self.addresses = {name: f"localhost:{port}" for name, port in ports.items()}
        self.brokers = self.addresses["open"] = f"{HOST}:{ports['open']}"
        settings: dict[str, object] = {
            "process.roles": "broker,controller",
            "node.id": 1,
            "controller.quorum.voters": f"1@{HOST}:{ports['controller']}",
            "controller.listener.names": "CONTROLLER",
            "inter.broker.listener.name": "OPEN",
            "listeners": ",".join(f"{name.upper()}://{HOST}:{port}" for name, port in ports.items()),
            "advertised.listeners": ",".join(f"{name.upper()}://{where}" for name, where in self.addresses.items()),
            "listener.security.protocol.map": ",".join(f"{name.upper()}:{kind}" for name, kind in protocols.items()),
            "log.dirs": self.folder / "data",
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "num.network.threads": 1,
            "offsets.topic.num.partitions": 1,
            "offsets.topic.replication.factor": 1,
            "transaction.state.log.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
        }
        if self.kdc:
            settings |= self._secure(self.kdc)
        path = self.folder / "server.properties"
        path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        login = f"SCRAM-SHA-512=[name={USER},password={PASSWORD}]"
        command = [*self._java("kafka.xml", "MiniKafka.java"), "MiniKafka", str(path), self.brokers]
        self._serve([*command, str(self.control_port), login], self.topics)

    def _secure(self, kdc: Kdc) -> dict[str, object]:
        self._issue_keys()
        keytab = kdc.keytab("kafka/localhost")
        return {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:ANONYMOUS;User:{USER};User:CN={HOST}",
            "ssl.keystore.location": self.keys,
            "ssl.keystore.type": "PKCS12",
            "ssl.keystore.password": PASSWORD,
            "ssl.truststore.location": self.certificates.ca,
            "ssl.truststore.type": "PEM",
            "listener.name.mutual.ssl.client.auth": "required",
            "listener.name.login.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-512",
            "listener.name.login.plain.sasl.jaas.config": (
                f'{MODULES}.plain.PlainLoginModule required user_{USER}="{PASSWORD}" user_{GUEST}="{PASSWORD}";'
            ),
            "listener.name.login.scram-sha-512.sasl.jaas.config": f"{MODULES}.scram.ScramLoginModule required;",
            "sasl.kerberos.service.name": "kafka",
            "listener.name.kerberos.sasl.enabled.mechanisms": "GSSAPI",
            "listener.name.kerberos.gssapi.sasl.jaas.config": (
                "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true "
                f'keyTab="{keytab}" principal="kafka/localhost@{kdc.realm}";'
            ),
        }
