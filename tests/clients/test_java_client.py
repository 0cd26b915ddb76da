"""The REST API under org.apache.sqoop:sqoop-client 1.99.7."""

import subprocess
from pathlib import Path

from rig import jvm
from rig.kdc import Kdc
from rig.server import HOST
from tests.e2e.support.program import PATIENCE_SECONDS
from tests.e2e.support.shell import WIDGETS

HERE = Path(__file__).parent


def test_client_manages_links_and_jobs_and_moves_rows_both_ways(ladle, db, idle):
    db.run(f"{WIDGETS}; CREATE TABLE copied (id INT, name TEXT)")
    server = idle.start({"org.apache.sqoop.security.authentication.type": "SIMPLE"})
    libraries = jvm.class_path(HERE / "pom.xml")
    java = jvm.java_command(ladle.home, 128, jvm.compiled(HERE / "Tour.java", libraries), libraries)
    command = [*java, "Tour", f"http://{HOST}:{server.port}/sqoop/", ladle.target.path, db.url, db.user]
    environment = {"DB_PASSWORD": db.password, "LC_ALL": "C.UTF-8"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
    assert done.returncode == 0, done.stdout + done.stderr
    seen = dict(line.split("=", 1) for line in done.stdout.splitlines())

    for name, mentions in {
        "connectors": ["generic-jdbc-connector", "hdfs-connector"],
        "failure": ["FAILED", "absent"],
        "twice": ["DRIVER_0002"],
        "disabled": ["DRIVER_0009"],
        "missing": ["SERVER_0006", "slow"],
    }.items():
        said = seen.pop(name)
        assert all(mention in said for mention in mentions), said
    assert seen == {
        "api": "v1",
        "label": "Connection String",
        "driver label": "Extractors",
        "without url": "ERROR [linkConfig.connectionString]",
        "database": "OK",
        "password": "null",
        "properties": '{"ApplicationName":"a b"}',
        "renamed": "OK",
        "job": "OK",
        "before": "NEVER_EXECUTED",
        "import": "SUCCEEDED 2",
        "last value": "3",
        "history": "1",
        "export": "SUCCEEDED 2",
        "started": "true",
        "stopped": "FAILED",
        "runs": "4",
        "roles": "[]",
        "left": "0",
    }
    assert db.query("SELECT * FROM copied ORDER BY id") == [("2", "gizmo"), ("3", "gadget")]


def test_kerberos_admits_sqoops_client_and_the_shell_and_nobody_without_a_ticket(ladle, idle):
    prefix = "org.apache.sqoop.security.authentication."
    with Kdc() as kdc:
        settings = {"type": "KERBEROS", "kerberos.http.principal": f"HTTP/localhost@{kdc.realm}"}
        settings["kerberos.http.keytab"] = kdc.keytab("HTTP/localhost")
        ladle.environment["KRB5_CONFIG"] = str(kdc.config)
        server = idle.start({prefix + name: value for name, value in settings.items()})
        libraries = jvm.class_path(HERE / "pom.xml")
        java = jvm.java_command(ladle.home, 128, jvm.compiled(HERE / "KerberosLink.java", libraries), libraries)
        command = [*java, f"-Djava.security.krb5.conf={kdc.config}", "KerberosLink"]
        command += [f"http://localhost:{server.port}/sqoop/", f"ann@{kdc.realm}", kdc.keytab("ann")]
        done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        assert done.stdout == "OK ann\n", done.stderr

        forged = 'hadoop.auth="u=ann&p=ann&t=kerberos&e=99999999999999&s=AAAA"'
        for header in (
            {"Authorization": None},
            {"Authorization": "Negotiate AAAA"},
            {"Authorization": None, "Cookie": forged},
        ):
            refusal = server.request("GET", "link/all?user.name=ann", headers=header)
            assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, "Negotiate")

        (ladle.home / "script").write_text(f"set server --host localhost --port {server.port}\nshow link\n")
        ladle.environment["LADLE_HOME"] = str(ladle.home / "elsewhere")
        assert "Run kinit" in ladle.run("shell", "script").stderr
        ladle.environment |= kdc.login("bob")
        assert "by-ann" in ladle.run("shell", "script").succeeded().stdout
