"""A real HBase on local files with its REST gateway, and its own Java client."""

from rig import jvm
from rig.control import ControlledServer
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, free_port

SUPERUSER = "hbase"
OPENED = (
    "java.base/jdk.internal.misc",
    "java.base/jdk.internal.ref",
    "java.base/sun.nio.ch",
    "java.security.jgss/sun.security.krb5",
)

Rows = dict[bytes, dict[str, bytes]]


class HBase(ControlledServer):
    """`url` is the gateway's, and `conf` an HBASE_CONF_DIR for clients.

    With a `kdc`, the gateway at `secure_url` has TLS and wants Kerberos, and `secure_site` has its properties.
    """

    product = "HBase"

    def tables(self) -> list[str]:
        return [name.decode() for (name,) in self.request("tables")]

    def create(self, table: str, *families: str, versions: int = 1) -> None:
        self.request("create", table, versions, *families)

    def families(self, table: str) -> dict[str, int]:
        """How many versions each keeps."""
        return {name.decode(): int(versions) for name, versions in self.request("families", table)}

    def scan(self, table: str, family: str) -> Rows:
        rows: Rows = {}
        for key, qualifier, value in self.request("scan", table, family):
            rows.setdefault(key, {})[qualifier.decode()] = value
        return rows

    def _bring_up(self) -> None:
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.conf = self.folder / "conf"
        site: dict[str, object] = {
            "hbase.rootdir": f"file://{self.folder}/data",
            "hbase.tmp.dir": self.folder / "tmp",
            "hbase.unsafe.stream.capability.enforce": False,
            "hbase.wal.provider": "filesystem",
            "hbase.zookeeper.quorum": HOST,
            "hbase.zookeeper.property.clientPort": free_port(),
            "hbase.master.hostname": "localhost",
            "hbase.unsafe.regionserver.hostname": "localhost",
            "hbase.master.wait.on.regionservers.mintostart": 1,
            "hbase.master.wait.on.regionservers.maxtostart": 1,
            "hbase.procedure.remote.dispatcher.delay.msec": 5,
            "hbase.master.start.timeout.localHBaseCluster": 120_000,
            "hbase.client.pause": 20,
            "hbase.rest.host": HOST,
            "hbase.rest.port": self.port,
            "hbase.rest.info.port": -1,
            "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
            f"hadoop.proxyuser.{SUPERUSER}.hosts": "*",
            f"hadoop.proxyuser.{SUPERUSER}.users": "*",
        }
        for role in ("master", "regionserver"):
            site |= {f"hbase.{role}.ipc.address": HOST, f"hbase.{role}.port": 0, f"hbase.{role}.info.port": -1}
        jvm.write_site(self.conf / "hbase-site.xml", site)
        command = self._java("hbase.xml", "MiniHBase.java", self.conf)
        command += [f"--add-opens={package}=ALL-UNNAMED" for package in OPENED]
        command += ["-Dzookeeper.admin.enableServer=false", "MiniHBase", str(self.control_port)]
        if self.kdc:
            jvm.write_site(self.conf / "secure.xml", self._secure(self.kdc))
            command.append("secure.xml")
        self._serve(command, self.tables, HADOOP_USER_NAME=SUPERUSER, LC_ALL="C.UTF-8")

    def _secure(self, kdc: Kdc) -> dict[str, object]:
        self._issue_keys()
        port = free_port()
        self.secure_url = f"https://localhost:{port}"
        keytab, principal = kdc.keytab("HTTP/localhost"), f"HTTP/localhost@{kdc.realm}"
        self.secure_site: dict[str, object] = {
            "hbase.rest.host": "localhost",
            "hbase.rest.port": port,
            "hbase.rest.ssl.enabled": True,
            "hbase.rest.csrf.enabled": True,
            "hbase.rest-csrf.browser-useragents-regex": ".*",
            "hbase.rest.authentication.type": "kerberos",
        }
        return self.secure_site | {
            "hbase.rest.ssl.keystore.store": self.keys,
            "hbase.rest.ssl.keystore.type": "PKCS12",
            "hbase.rest.ssl.keystore.password": PASSWORD,
            "hbase.rest.skip.login": True,
            "hbase.rest.keytab.file": keytab,
            "hbase.rest.kerberos.principal": principal,
            "hbase.rest.authentication.kerberos.keytab": keytab,
            "hbase.rest.authentication.kerberos.principal": principal,
            "hbase.rest.authentication.kerberos.name.rules": "DEFAULT",
        }
