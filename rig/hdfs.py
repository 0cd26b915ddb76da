"""Hadoop's mini cluster: real NameNodes and a DataNode, in one JVM."""

import socket
from pathlib import Path

from rig import jvm
from rig.certificates import issue_certificates
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, Daemon, free_port

NAMESERVICE = "lake"
SUPERUSER = "hdfs"


class Hdfs(Daemon):
    """With `ha` there are two NameNodes, of which the first is active. With a `kdc` there are Kerberos and TLS.

    `conf` is a HADOOP_CONF_DIR for clients, `site` its properties and `uri` its fs.defaultFS. Permissions are
    checked, and everyone may write to /, /tmp and /user. `web` has each NameNode's HTTP or HTTPS address.
    """

    product = "HDFS"

    def __init__(self, *, ha: bool = False, kdc: Kdc | None = None) -> None:
        self.ha = ha
        self.kdc = kdc

    def dfs(self, *args: object) -> str:
        """Runs `hdfs dfs` as the superuser. It must succeed. Local files must lie in `folder`."""
        return self._request("dfs", *args)

    def activate(self, index: int) -> None:
        """Makes one of two NameNodes active, and the other standby."""
        self._request("activate", index)

    def token_file(self, user: str, form: str = "WRITABLE") -> Path:
        """A file for HADOOP_TOKEN_FILE_LOCATION, such as YARN gives a container. The other form is PROTOBUF."""
        path = self.folder / f"{user}.{form}.tokens"
        self._request("token", user, path, form)
        return path

    def _request(self, *words: object) -> str:
        with socket.create_connection((HOST, self._control), timeout=120) as connection:
            connection.sendall("\0".join(map(str, words)).encode())
            connection.shutdown(socket.SHUT_WR)
            status, _, output = connection.makefile("rb").read().decode(errors="replace").partition("\n")
        if status != "0":
            raise RuntimeError(f"{words} failed: {output}")
        return output

    def _bring_up(self) -> None:
        self._control = free_port()
        nodes = [(free_port(), free_port()) for _ in range(2 if self.ha else 1)]
        self.web = [f"localhost:{web}" for _, web in nodes]
        self.uri = f"hdfs://{NAMESERVICE}" if self.ha else f"hdfs://localhost:{nodes[0][0]}"
        self.conf = self.folder / "conf"
        core: dict[str, object] = {
            "fs.defaultFS": self.uri,
            "hadoop.tmp.dir": self.folder / "tmp",
            "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
            f"hadoop.proxyuser.{SUPERUSER}.hosts": "*",
            f"hadoop.proxyuser.{SUPERUSER}.users": "*",
        }
        hdfs = self._addresses([rpc for rpc, _ in nodes]) | {
            "dfs.replication": 1,
            "dfs.datanode.hostname": "localhost",
            "dfs.namenode.safemode.extension": 0,
            "dfs.namenode.edits.noeditlogchannelflush": True,
            "dfs.client.failover.sleep.base.millis": 50,
            # Or the DataNode sleeps for 400 ms as it closes about every other file.
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
            "dfs.client.block.write.locateFollowingBlock.retries": 10,
        }
        options = ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.cacheOutputStream=true"]
        environment = {"LC_ALL": "C.UTF-8", "HADOOP_USER_NAME": SUPERUSER}
        if self.kdc:
            core["hadoop.security.authentication"] = "kerberos"
            hdfs |= self._secure(self.kdc)
            options.append(f"-Djava.security.krb5.conf={self.kdc.config}")
        jvm.write_site(self.conf / "core-site.xml", core)
        jvm.write_site(self.conf / "hdfs-site.xml", hdfs)
        self.site = core | hdfs

        libraries = jvm.class_path(jvm.SOURCES / "hdfs.xml")
        classes = jvm.compiled(jvm.SOURCES / "MiniHdfs.java", libraries)
        ports = [self._control, *(port for node in nodes for port in node)]
        command = [*jvm.java_command(self.folder, 512, self.conf, classes, libraries), *options, "MiniHdfs"]
        command += map(str, [self.folder / "data", *ports])
        self._serve(command, lambda: self.dfs("-mkdir", "-p", "/tmp", "/user"), **environment)
        self.dfs("-chmod", "777", "/", "/tmp", "/user")

    def _addresses(self, rpc_ports: list[int]) -> dict[str, object]:
        web = "dfs.namenode.https-address" if self.kdc else "dfs.namenode.http-address"
        if not self.ha:
            return {web: self.web[0]}
        provider = "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"
        addresses: dict[str, object] = {
            "dfs.nameservices": NAMESERVICE,
            f"dfs.ha.namenodes.{NAMESERVICE}": "nn0,nn1",
            f"dfs.client.failover.proxy.provider.{NAMESERVICE}": provider,
        }
        for index, port in enumerate(rpc_ports):
            addresses[f"dfs.namenode.rpc-address.{NAMESERVICE}.nn{index}"] = f"localhost:{port}"
            addresses[f"{web}.{NAMESERVICE}.nn{index}"] = self.web[index]
        return addresses

    def _secure(self, kdc: Kdc) -> dict[str, object]:
        self.certificates = issue_certificates(self.folder, f"DNS:localhost,IP:{HOST}")
        keys, trust = self.folder / "keys.p12", self.folder / "trust.jks"
        pair = ["-in", self.certificates.certificate, "-inkey", self.certificates.key]
        jvm.run_tool("openssl", "pkcs12", "-export", *pair, "-out", keys, "-passout", f"pass:{PASSWORD}")
        store = ["-keystore", trust, "-storetype", "JKS", "-storepass", PASSWORD]
        keytool = [jvm.java_home() / "bin" / "keytool", *(f"-J{option}" for option in jvm.QUICK)]
        jvm.run_tool(*keytool, "-importcert", "-noprompt", "-file", self.certificates.ca, *store)
        server = {"location": keys, "type": "pkcs12", "password": PASSWORD, "keypassword": PASSWORD}
        jvm.write_site(self.conf / "ssl-server.xml", {f"ssl.server.keystore.{k}": v for k, v in server.items()})
        jvm.write_site(self.conf / "ssl-client.xml", {"ssl.client.truststore.location": trust})

        service, web = f"{SUPERUSER}/localhost@{kdc.realm}", f"HTTP/localhost@{kdc.realm}"
        keytab = kdc.keytab(f"{SUPERUSER}/localhost", "HTTP/localhost")
        return {
            "dfs.namenode.kerberos.principal": service,
            "dfs.namenode.keytab.file": keytab,
            "dfs.datanode.kerberos.principal": service,
            "dfs.datanode.keytab.file": keytab,
            "dfs.web.authentication.kerberos.principal": web,
            "dfs.web.authentication.kerberos.keytab": keytab,
            "hadoop.http.authentication.type": "kerberos",
            "hadoop.http.authentication.kerberos.principal": web,
            "hadoop.http.authentication.kerberos.keytab": keytab,
            "dfs.block.access.token.enable": True,
            "dfs.data.transfer.protection": "authentication",
            "dfs.http.policy": "HTTPS_ONLY",
            "dfs.datanode.https.address": "localhost:0",
        }
