"""Real Hive installations: Hive 4, Hive 1 to 3, and the metastore of Hive 2.3 behind Spark's SQL server."""

import os
import re
import socket
import tarfile
from contextlib import closing
from pathlib import Path
from typing import Any

from pyhive import hive

from rig import jvm
from rig.certificates import issue_certificates
from rig.database import Row
from rig.hdfs import SUPERUSER, Hdfs
from rig.kdc import Kdc
from rig.network import require_loopback_only
from rig.server import HOST, PASSWORD, USER, Daemon, free_port

SCHEMA = "apache-hive-metastore-4.0.1-bin/scripts/metastore/upgrade/derby/hive-schema-4.0.0.derby.sql"
HADOOP_FOR = {(1, 1): "2.6.5", (1, 2): "2.6.5", (2, 1): "2.6.5", (2, 3): "2.10.2", (3, 1): "3.1.1"}
ALSO_OPENED = ("java.util.concurrent.atomic", "java.util.regex", "sun.nio.ch")
ENVIRONMENT = {"LC_ALL": "C.UTF-8", "HADOOP_USER_NAME": SUPERUSER, "SPARK_LOCAL_IP": HOST}
QUIET_LOG = """
rootLogger.level = warn
rootLogger.appenderRef.console.ref = console
appender.console.type = Console
appender.console.name = console
appender.console.target = SYSTEM_ERR
"""


def knock(*ports: int) -> None:
    for port in ports:
        socket.create_connection((HOST, port)).close()


def spark_jars() -> str:
    """LADLE_SPARK_PREFIX names the environment with pyspark."""
    return f"{next(Path(os.environ['LADLE_SPARK_PREFIX']).glob('**/pyspark/jars'))}/*"


class Hive(Daemon):
    """`url` is HiveServer2's and `metastore` the metastore's. `warehouse` is the URI of the default database."""

    _connection: Any = None

    def query(self, statement: str) -> list[Row]:
        """Runs one statement, in a session that lasts."""
        self._connection = self._connection or hive.connect(HOST, self.port, username=USER)
        with closing(self._connection.cursor()) as cursor:
            cursor.execute(statement)
            return list(cursor.fetchall()) if cursor.description else []

    def _common_site(self) -> dict[str, object]:
        self.port, self.metastore_port = free_port(), free_port()
        self.url = f"jdbc:hive2://{HOST}:{self.port}"
        self.metastore = f"thrift://localhost:{self.metastore_port}"
        self.warehouse = f"file://{self.folder}/warehouse"
        self.conf = self.folder / "conf"
        self.conf.mkdir()
        (self.conf / "log4j2.properties").write_text(QUIET_LOG)
        return {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "hadoop.tmp.dir": self.folder / "tmp",
            "hadoop.security.group.mapping": "org.apache.hadoop.security.NullGroupsMapping",
            "hive.exec.scratchdir": f"file://{self.folder}/scratch",
            # By default all servers share one below /tmp, which Hive 3 refuses once Hive 4 has made it.
            "hive.query.results.cache.directory": f"{self.folder}/results",
            "hive.metastore.uris": self.metastore,
            "hive.metastore.warehouse.dir": self.warehouse,
            "hive.metastore.schema.verification": False,
            "hive.server2.enable.doAs": False,
            "hive.server2.thrift.bind.host": HOST,
            "hive.server2.thrift.port": self.port,
        }

    def _java(self, heap_mb: int, *paths: object) -> list[str]:
        opened = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ALSO_OPENED]
        return [*jvm.java_command(self.folder, heap_mb, self.conf, *paths), *opened]


class Hive4(Hive):
    """The metastore and HiveServer2 in one JVM, with transactions. With `hdfs` the warehouse is there.

    `urls` has more ways in. Without a `kdc`: "nosasl", and "ldap", "tls" and "http", which take USER and PASSWORD.
    With one, the metastore, `url`, "private" and "http" all take Kerberos, and `query` cannot be used.
    """

    product = "Hive"

    def __init__(self, *, hdfs: Hdfs | None = None, kdc: Kdc | None = None) -> None:
        self.hdfs = hdfs
        self.kdc = kdc

    def _bring_up(self) -> None:
        site = self._common_site() | {
            "metastore.thrift.port": self.metastore_port,
            "metastore.thrift.bind.host": HOST,
            "hive.metastore.event.db.notification.api.auth": False,
            "hive.metastore.client.connect.retry.delay": "1s",
            "hive.metastore.connect.retries": 120,
            "hive.support.concurrency": True,
            "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager",
            "hive.execution.engine": "mr",
            "hive.exec.submit.local.task.via.child": False,
            "hive.exec.counters.pull.interval": 50,
            "hive.auto.convert.join": False,
            "hive.stats.column.autogather": False,
            "hive.notification.event.poll.interval": "0s",
            "hive.scheduled.queries.executor.enabled": False,
            "hive.server2.webui.port": 0,
            "hive.server2.logging.operation.enabled": False,
            "hive.server2.tez.initialize.default.sessions": False,
            "mapreduce.task.io.sort.mb": 8,
            "mapreduce.jobtracker.staging.root.dir": self.folder / "jobs",
        }
        if self.hdfs:
            self.warehouse = f"{self.hdfs.uri}/user/hive/warehouse"
            self.hdfs.dfs("-mkdir", "-p", self.warehouse)
            self.hdfs.dfs("-chmod", "777", self.warehouse)
            site |= self.hdfs.site | {
                "hive.metastore.warehouse.dir": self.warehouse,
                "fs.permissions.umask-mode": "000",
            }
            site |= {"hive.exec.scratchdir": "/tmp/hive", "hadoop.tmp.dir": self.folder / "tmp"}
        directory_port = free_port()
        options = [f"-Djava.security.krb5.conf={self.kdc.config}"] if self.kdc else []
        ways = self._kerberos(self.kdc, site) if self.kdc else self._passwords(directory_port, site)
        for name in ("core-site.xml", "hive-site.xml"):
            jvm.write_site(self.conf / name, site)

        *jars, archive = sorted(jvm.class_path(jvm.SOURCES / "hive.xml").split(":"), key=lambda p: p.endswith(".gz"))
        schema = jvm.cached("hive-schema-with-tokens", SCHEMA)
        if not schema.exists():
            with tarfile.open(archive) as files:
                script = files.extractfile(SCHEMA)
                assert script is not None
                # Hive gives the keys of its tokens their ids itself, which its own schema for Derby forbids.
                schema.write_bytes(re.sub(rb"(?i)generated always as", b"GENERATED BY DEFAULT AS", script.read()))
        libraries = ":".join(jar for jar in jars if jar.endswith(".jar"))
        command = [*self._java(1024, jvm.compiled(jvm.SOURCES / "MiniHive.java", libraries), libraries), *options]
        self._client = [*self._java(256, jvm.compiled(jvm.SOURCES / "HiveTokens.java", libraries), libraries), *options]
        command += ["MiniHive", str(schema), str(directory_port), USER, PASSWORD]
        self.urls: dict[str, str] = {}
        ports = [self.port]
        for name, (parameters, properties) in ways.items():
            ports.append(free_port())
            self.urls[name] = f"jdbc:hive2://localhost:{ports[-1]}/;{parameters}"
            own = {"hive.server2.thrift.port": ports[-1], "hive.server2.thrift.http.port": ports[-1]}
            jvm.write_site(self.conf / f"{name}.xml", properties | own)
            command.append(str(self.conf / f"{name}.xml"))
        self._serve(command, lambda: knock(*reversed(ports)), **ENVIRONMENT)

    def token_file(self) -> Path:
        """A file for HADOOP_TOKEN_FILE_LOCATION with a token of each service, such as Oozie gives an action."""
        path = self.folder / "tokens"
        if not path.exists():
            self._run([*self._client, "HiveTokens", self.principal, str(path)], **ENVIRONMENT)
        return path

    def _passwords(self, directory_port: int, site: dict[str, object]) -> dict[str, tuple[str, dict[str, object]]]:
        self.certificates = issue_certificates(self.folder, "DNS:localhost")
        keys = self.folder / "keys.p12"
        pair = ["-in", self.certificates.certificate, "-inkey", self.certificates.key]
        jvm.run_tool("openssl", "pkcs12", "-export", *pair, "-out", keys, "-passout", f"pass:{PASSWORD}")
        ldap: dict[str, object] = {"hive.server2.authentication": "LDAP"}
        site |= {
            "hive.server2.authentication.ldap.url": f"ldap://{HOST}:{directory_port}",
            "hive.server2.authentication.ldap.baseDN": "dc=test",
        }
        tls = {
            "hive.server2.use.SSL": True,
            "hive.server2.keystore.path": keys,
            "hive.server2.keystore.password": PASSWORD,
        }
        return {
            "nosasl": ("auth=noSasl", {"hive.server2.authentication": "NOSASL"}),
            "ldap": ("", ldap),
            "tls": (f"ssl=true;sslTrustStore={self.certificates.ca}", ldap | tls),
            "http": ("transportMode=http;httpPath=cliservice", ldap | {"hive.server2.transport.mode": "http"}),
        }

    def _kerberos(self, kdc: Kdc, site: dict[str, object]) -> dict[str, tuple[str, dict[str, object]]]:
        self.principal = f"hive/localhost@{kdc.realm}"
        keytab = kdc.keytab("hive/localhost", "HTTP/localhost")
        login = f"principal=hive/_HOST@{kdc.realm}"
        self.url = f"jdbc:hive2://localhost:{self.port}/;{login}"
        site |= {
            "hadoop.security.authentication": "kerberos",
            "yarn.resourcemanager.principal": self.principal,
            "hadoop.proxyuser.hive.hosts": "*",
            "hadoop.proxyuser.hive.users": "*",
            "hive.cluster.delegation.token.store.class": "org.apache.hadoop.hive.metastore.security.DBTokenStore",
            "hive.metastore.sasl.enabled": True,
            "hive.metastore.kerberos.principal": self.principal,
            "hive.metastore.kerberos.keytab.file": keytab,
            "hive.server2.authentication": "KERBEROS",
            "hive.server2.authentication.kerberos.principal": self.principal,
            "hive.server2.authentication.kerberos.keytab": keytab,
            "hive.server2.authentication.spnego.principal": f"HTTP/localhost@{kdc.realm}",
            "hive.server2.authentication.spnego.keytab": keytab,
        }
        return {
            "private": (f"{login};saslQop=auth-conf", {"hive.server2.thrift.sasl.qop": "auth-conf"}),
            "http": (f"{login};transportMode=http;httpPath=cliservice", {"hive.server2.transport.mode": "http"}),
        }


class SparkOnHive2(Hive):
    """Spark answers in HiveServer2's protocol. `beeline` is the command for that of Hive 2.3."""

    product = "Spark"

    def _bring_up(self) -> None:
        site = self._common_site() | {
            "datanucleus.schema.autoCreateAll": True,
            "hive.warehouse.subdir.inherit.perms": False,
        }
        jvm.write_site(self.conf / "hive-site.xml", site)
        jars = spark_jars()
        classes = jvm.compiled(jvm.SOURCES / "OldMetastore.java", jars)
        metastore = [*self._java(384, classes, jars), "OldMetastore", str(self.metastore_port)]
        self._serve(metastore, lambda: knock(self.metastore_port), **ENVIRONMENT)
        self.metastore_process = self._process

        settings = {
            "master": "local[1]",
            "ui.enabled": "false",
            "driver.bindAddress": HOST,
            "driver.host": HOST,
            "sql.warehouse.dir": self.warehouse,
            "sql.shuffle.partitions": 1,
            "sql.codegen.wholeStage": "false",
        }
        command = [*self._java(768, jars), *(f"-Dspark.{name}={value}" for name, value in settings.items())]
        command.append("org.apache.spark.sql.hive.thriftserver.HiveThriftServer2")
        self._serve(command, lambda: knock(self.port), **ENVIRONMENT)
        self.beeline = [*self._java(256, jars), "org.apache.hive.beeline.BeeLine"]


class OldHive(Hive):
    """Apache's Hive 1, 2 or 3 on Java 8, with local files. `program` is the command for its `hive`.

    Its servers listen on every address, so it starts only where `rig.network.loopback_only` has left no other.
    """

    product = "Hive"

    def __init__(self, version: str, site: dict[str, object] | None = None, zone: str = "UTC") -> None:
        self.version = version
        major, minor, _ = map(int, version.split("."))
        self.release = (major, minor)
        self.site = site or {}
        self.zone = zone
        self.libraries = jvm.class_path(jvm.SOURCES / "old-hive.xml", hive=version, hadoop=HADOOP_FOR[self.release])

    def _bring_up(self) -> None:
        require_loopback_only()
        site = self._common_site() | {
            "datanucleus.schema.autoCreateAll": True,
            "hive.execution.engine": "mr",
            "hive.exec.submit.local.task.via.child": False,
            "hive.exec.counters.pull.interval": 50,
            "hive.auto.convert.join": False,
            "hive.async.log.enabled": False,
            "hive.cbo.enable": False,
            "hive.stats.column.autogather": False,
            "hive.metastore.client.connect.retry.delay": "1s",
            "hive.metastore.connect.retries": 120,
            "hive.metastore.event.db.notification.api.auth": False,
            "hive.notification.event.poll.interval": "0s",
            "hive.server2.logging.operation.enabled": False,
            "hive.server2.webui.port": 0,
            "hive.warehouse.subdir.inherit.perms": False,
            "fs.permissions.umask-mode": "000",
            "mapreduce.task.io.sort.mb": 8,
            "mapreduce.jobtracker.staging.root.dir": "${java.io.tmpdir}/jobs",
            "hadoop.tmp.dir": "${java.io.tmpdir}/hadoop-${user.name}",
        }
        self.site = site | self.site
        jvm.write_site(self.conf / "hive-site.xml", self.site)
        (self.conf / "log4j.properties").write_text("log4j.rootLogger=OFF")
        java = [f"{os.environ['LADLE_JAVA8_PREFIX']}/bin/java", *jvm.QUICK, "-Xmx768m", "-XX:-UsePerfData"]
        java += [f"-Duser.timezone={self.zone}", "-Djava.net.preferIPv4Stack=true"]
        java += ["-cp", f"{self.conf}:{self.libraries}"]
        classes = jvm.compiled(jvm.SOURCES / "OldHive.java", self.libraries, "--release", "8")
        server = [*java[:-1], f"{java[-1]}:{classes}", f"-Djava.io.tmpdir={self.folder}", "OldHive"]
        self._serve([*server, str(self.metastore_port)], lambda: knock(self.metastore_port, self.port), **ENVIRONMENT)
        own = self.folder / "program"
        own.mkdir()
        self.program = [*java, f"-Djava.io.tmpdir={own}", f"-Duser.home={own}", "org.apache.hadoop.hive.cli.CliDriver"]
