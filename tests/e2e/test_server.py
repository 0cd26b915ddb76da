"""The server's programs, its REST API, and what keeps it safe."""

import http.client
import json
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest
import requests

from rig.certificates import issue_certificates
from rig.server import HOST, PASSWORD
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.server import (
    HDFS,
    JDBC,
    in_path,
    is_listening,
    job_body,
    link_body,
    login_of,
    messages,
    rows_of,
    values_of,
)

SECURITY = "org.apache.sqoop.security"
NO_TOKEN = {"Authorization": None}
ITEMS = {"tableName": "items"}


def copying_job(server, name="copy"):
    (server.ladle.home / "in").mkdir(exist_ok=True)
    (server.ladle.home / "in" / "a.txt").write_text("1,'a'\n")
    return server.job(name, "files", "files", {"inputDirectory": "in"}, {"outputDirectory": "out", "appendMode": True})


def test_start_returns_once_the_server_answers_and_stop_ends_it(ladle, idle):
    def control(action):
        return ladle.run(action, name="sqoop2-server").succeeded().stdout

    ladle.environment |= {"SQOOP_PID_DIR": str(ladle.home), "SQOOP_IDENT_STRING": "me"}
    pid_file = ladle.home / "sqoop-me-jetty-server.pid"
    # A file that a killed server left names some other process by now.
    pid_file.write_text("1\n")
    assert control("stop") == "No Sqoop server is running.\n"
    ladle.callback(control, "stop")
    assert control("start") == "Starting the Sqoop2 server...\nSqoop2 server started.\n"
    assert idle.request("GET", "/sqoop/version", headers=NO_TOKEN).json()["api-versions"] == ["v1"]
    assert Path(f"/proc/{pid_file.read_text().strip()}/cwd").samefile(ladle.home)
    assert control("start") == "The Sqoop server is already started.\n"
    assert control("stop") == "Stopping the Sqoop2 server...\nSqoop2 server stopped.\n"
    assert not is_listening(idle.port)
    assert not pid_file.exists()
    for name in ("server.token", "server.key", "store.db", "server.log"):
        assert (idle.folder / name).stat().st_mode & 0o777 == 0o600
    assert idle.token not in (idle.folder / "server.log").read_text()


def test_second_server_gets_neither_the_port_nor_the_repository(ladle, server):
    ladle.environment["SQOOP_PID_DIR"] = str(ladle.home)
    ladle.run("server", "start").failed("Another server")
    ladle.environment["LADLE_HOME"] = str(ladle.home / "other")
    ladle.run("server", "start").failed(f"port {server.port}", "in use")


@pytest.mark.parametrize(
    ("properties", "mention"),
    [
        ({"ladle.server.address": "0.0.0.0"}, "needs TLS"),
        ({f"{SECURITY}.tls.enabled": "true"}, "keystore"),
        ({f"{SECURITY}.authentication.type": "KERBEROS"}, "KERBEROS"),
        ({f"{SECURITY}.authorization.handler": "com.example.Ranger"}, "restrict nobody"),
        ({"ladle.server.concurrency": "0"}, "from 1 to"),
        ({"ladle.allow-loss": "everything"}, "everything"),
    ],
)
def test_unsafe_or_bad_settings_keep_it_from_starting(ladle, idle, properties, mention):
    idle.configure(properties)
    ladle.run("server", "run").failed(mention)
    assert "Verification has failed" in ladle.run("verify", name="sqoop2-tool").stdout


def test_token_that_others_can_read_is_refused(ladle, server):
    server.running.signal(signal.SIGTERM).succeeded()
    (server.folder / "server.token").chmod(0o644)
    ladle.run("server", "run").failed("chmod 600")


def test_every_path_but_the_version_needs_the_token(server):
    api = server.call("GET", "/sqoop/openapi.json")
    calls = [(method, re.sub(r"\{\w+\}", "1", path)) for path, methods in api["paths"].items() for method in methods]
    calls += [("get", "/"), ("get", "/sqoop/openapi.json"), ("get", "/nothing"), ("options", "/sqoop/v1/link/all")]
    assert len(calls) > 30
    for method, path in calls:
        for header in (None, "Bearer " + "0" * 64):
            reply = server.request(method, path + "?user.name=root", headers={"Authorization": header})
            assert reply.status_code == (200 if path == "/sqoop/version" else 401), (method, path)
    table = Path("/proc/net/tcp").read_text()
    assert re.findall(rf"(\w+):{server.port:04X} 0+:0+ 0A", table) == ["0100007F"]


def test_simple_mode_takes_the_clients_word_but_still_refuses_other_sites(idle):
    server = idle.start({f"{SECURITY}.authentication.type": "SIMPLE", f"{SECURITY}.authentication.anonymous": "false"})
    # Java's own Accept header.
    as_java = NO_TOKEN | {"Accept": "text/html, image/gif, image/jpeg, *; q=.2, */*; q=.2"}
    assert server.request("OPTIONS", "link/?user.name=ann&user.name=ann", headers=as_java).status_code == 200
    assert server.request("POST", "link/?user.name=ann", link_body("l", HDFS), as_java).json()["name"] == "l"
    assert server.call("GET", "link/l")["links"][0]["creation-user"] == "ann"
    assert server.request("GET", "link/l", headers=NO_TOKEN).status_code == 401
    for foreign in (
        {"Host": f"files.example:{server.port}"},
        {"Host": "localhost.example"},
        {"Origin": "http://files.example"},
        {"Origin": "null"},
        {"Origin": f"http://{HOST}:1"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert server.request("DELETE", "link/l", headers=foreign).status_code == 403, foreign
    own = {
        "Origin": f"http://localhost:{server.port}",
        "Host": f"localhost:{server.port}",
        "Sec-Fetch-Site": "same-origin",
    }
    assert server.request("DELETE", "link/l", headers=own).status_code == 200


@pytest.mark.parametrize("kind", ["pem", "pkcs12"])
def test_tls_serves_the_names_of_its_certificate(ladle, idle, kind):
    issued = issue_certificates(ladle.home, "IP:127.0.0.1,DNS:ladle.example")
    properties = {f"{SECURITY}.tls.enabled": "true"}
    if kind == "pem":
        properties |= {f"{SECURITY}.tls.keystore": issued.certificate, "ladle.server.tls.key": issued.key}
    else:
        command = "openssl pkcs12 -export -in server.crt -inkey server.key -out s.p12 -passout pass:changeit"
        subprocess.run(command.split(), cwd=ladle.home, check=True)
        properties |= {f"{SECURITY}.tls.keystore": "s.p12"}
        idle.configure(properties)
        ladle.run("server", "run").failed("s.p12", "password")
        properties[f"{SECURITY}.tls.keystore_password_generator"] = "echo changeit"
    server = idle.start(properties)
    with pytest.raises(requests.ConnectionError):
        server.request("GET", "/sqoop/version")
    server.url, server.session.verify = server.url.replace("http", "https"), str(issued.certificate)
    for host, status in (("ladle.example", 200), ("other.example", 403)):
        assert server.request("GET", "link/all", headers={"Host": host}).status_code == status


def test_bad_bodies_are_refused_and_the_server_goes_on(server):
    assert server.request("POST", "link/", b" " * (2 << 20)).status_code == 413
    assert server.request("POST", "link/", iter([b" " * 4096] * 300)).status_code == 413
    assert server.request("POST", "link/", b"[" * 500_000).status_code == 400
    assert server.refusal("POST", "link/", b"[" * 64 + b"]" * 64)[0] == "SERIALIZATION_004"
    with socket.create_connection((HOST, server.port), timeout=2) as client:
        head = f"POST /sqoop/v1/link/ HTTP/1.1\r\nHost: {HOST}\r\nAuthorization: Bearer {server.token}\r\n"
        client.sendall(f"{head}Content-Length: 9999999999\r\n\r\n".encode())
        assert client.recv(12) == b"HTTP/1.1 413"
    for body, code in (
        (f'{{"links": [{{"password": {PASSWORD}'.encode(), "SERIALIZATION_002"),
        (b"", "SERIALIZATION_002"),
        (b'{"links": 1e999}', "SERIALIZATION_002"),
        ({"jobs": []}, "SERIALIZATION_003"),
        ({"links": [{"connector-name": HDFS}]}, "SERIALIZATION_003"),
        ({"links": [{"connector-name": HDFS, "enabled": "yes"}]}, "SERIALIZATION_004"),
        ({"links": []}, "SERVER_0003"),
        (link_body("l", "other-connector"), "SERVER_0006"),
    ):
        assert server.refusal("POST", "link/", body)[0] == code
    assert server.request("PUT", "connector/all").status_code == 405
    assert server.request("GET", "nothing").status_code == 404
    # Far more than the HTTP library takes as a form, and with brackets that are only text.
    server.files_link(configOverrides={"note": "[" * 50_000})


def test_idle_connections_starve_nobody_and_requests_without_a_length_keep_theirs(ladle, server):
    server.files_link()
    clients = [http.client.HTTPConnection(HOST, server.port, timeout=2) for _ in range(80)]
    for method, path in (("PUT", "link/files/disable"), ("GET", "link/files")):
        for client in clients[: 2 if method == "PUT" else None]:
            ladle.callback(client.close)
            client.putrequest(method, f"/sqoop/v1/{path}")
            client.putheader("Authorization", f"Bearer {server.token}")
            client.endheaders()
            reply = json.load(client.getresponse())
            assert reply == {} if method == "PUT" else not reply["links"][0]["enabled"]


def assert_fits(api, schema, value):
    """Checks the types, and that every key is described."""
    if "$ref" in schema:
        schema = api["components"]["schemas"][schema["$ref"].split("/")[-1]]
    if "anyOf" in schema:
        return None if value is None else assert_fits(api, schema["anyOf"][0], value)
    types = {"object": dict, "array": list, "string": str, "integer": int, "number": float, "boolean": bool}
    assert "type" not in schema or type(value) is types[schema["type"]], (schema, value)
    assert value in schema.get("enum", [value])
    for key in value if "properties" in schema else ():
        assert_fits(api, schema["properties"][key], value[key])
    for item in value if "items" in schema else ():
        assert_fits(api, schema["items"], item)
    return None


def test_replies_fit_the_openapi_description(server):
    server.files_link(configOverrides={"a": "b"})
    server.run(copying_job(server))
    api = server.call("GET", "/sqoop/openapi.json")
    checked = 0
    for path, methods in api["paths"].items():
        if content := methods.get("get", {"responses": {"200": {}}})["responses"]["200"].get("content"):
            assert_fits(api, content["application/json"]["schema"], server.call("GET", re.sub(r"\{\w+\}", "1", path)))
            checked += 1
    assert checked == 13


def test_connectors_have_sqoops_inputs_in_its_order(server):
    def names(config_list):
        return " ".join(each["name"].split(".")[1] for config in config_list["configs"] for each in config["inputs"])

    (jdbc,) = server.call("GET", "connector/1")["connectors"]
    (hdfs,) = server.call("GET", f"connector/{HDFS}")["connectors"]
    assert server.call("GET", "connector/all")["connectors"][:2] == [jdbc, hdfs]
    assert names(jdbc["link-config"]) == (
        "jdbcDriver connectionString username password fetchSize jdbcProperties identifierEnclose"
    )
    assert names(jdbc["job-config"]["FROM"]) == (
        "schemaName tableName sql columnList partitionColumn allowNullValueInPartitionColumn boundaryQuery "
        "checkColumn lastValue"
    )
    assert names(hdfs["job-config"]["TO"]) == (
        "overrideNullValue nullValue outputFormat compression customCompression outputDirectory appendMode"
    )
    assert names(server.call("GET", "driver/")["job-config"]) == "numExtractors numLoaders extraJars"
    assert jdbc["all-config-resources"]["linkConfig.connectionString.label"] == "Connection String"


def test_kafka_is_only_a_target_and_has_its_addresses_and_topics_checked(server):
    assert list(server.call("GET", "connector/4")["connectors"][0]["job-config"]) == ["TO"]
    assert list(messages(server.call("POST", "link/", link_body("k", "4", brokerList="a b")))) == [
        "linkConfig.brokerList"
    ]
    server.link("k", "kafka-connector", brokerList=f"{HOST}:9092", zookeeperConnect="unused:2181")
    server.files_link()
    assert server.refusal("POST", "job/", job_body("j", "k", "files", {}, {}))[0] == "SERVER_0004"
    reply = server.call("POST", "job/", job_body("j", "files", "k", {"inputDirectory": "in"}, {"topic": "a b"}))
    assert list(messages(reply)) == ["toJobConfig.topic"]


def test_links_and_jobs_go_by_name_or_id_and_outlast_the_server(server):
    odd = 'a b/c+%41 "<é>"'
    server.files_link()
    copying_job(server, odd)
    copying_job(server, "1")
    assert [server.call("GET", f"job/{name}")["jobs"][0]["id"] for name in (in_path(odd), "1", "2")] == [1, 2, 2]
    assert server.act(odd, "status")["status"] == "NEVER_EXECUTED"
    assert server.refusal("PUT", "job/2/stop")[0] == "DRIVER_0003"
    for kind, code in (("job/2", "DRIVER_0009"), ("link/1", "DRIVER_0010")):
        server.call("PUT", f"{kind}/disable")
        assert server.refusal("PUT", "job/2/start")[0] == code
        server.call("PUT", f"{kind}/enable")
    assert "used by job" in server.refusal("DELETE", "link/files")[1]

    assert rows_of(server.run(odd)) == rows_of(server.run(2)) == 1
    assert r'ladle_rows_total{name="a b/c+%41 \"<é>\""} 1' in server.request("GET", "/metrics").text.splitlines()
    server.call("DELETE", "job/2")
    assert server.refusal("GET", "job/2/status")[0] == "SERVER_0006"
    server.call("PUT", "link/files", link_body("renamed", HDFS, uri="file:///"))
    before = server.call("GET", "job/all?cname=3"), server.call("GET", "submissions/")
    server.running.signal(signal.SIGTERM).succeeded()
    server.start()
    assert (server.call("GET", "job/all"), server.call("GET", "submissions/?jname=1")) == before
    assert before[0]["jobs"][0]["from-link-name"] == "renamed"
    assert server.call("GET", f"job/all?cname={JDBC}") == {"jobs": []}

    # As 1.99.6 writes it, with no name. The id of the deleted job is not given again.
    old = {"from-link-id": 1, "to-link-id": 1} | {
        key: value["configs"] for key, value in before[0]["jobs"][0].items() if key.endswith("-values")
    }
    reply = server.call("POST", "job", {"job": old})
    assert (reply["id"], reply["name"]) == (3, "job-3")


@on("sqlite")
def test_validation_errors_are_keyed_by_input_and_save_nothing(server, db):
    make_items(db, 1)
    server.database_link(db)
    server.files_link()
    for name, connector, values, key in (
        ("l", JDBC, {"connectionString": "jdbc:sqlite:x"}, "linkConfig.jdbcDriver"),
        ("l", JDBC, login_of(db) | {"connectionString": "mysql://h/d"}, "linkConfig.connectionString"),
        ("l", JDBC, login_of(db) | {"fetchSize": "many"}, "linkConfig.fetchSize"),
        ("l", HDFS, {"uri": "ofs://h"}, "linkConfig.uri"),
        ("l", HDFS, {"confDir": "/no/such/folder"}, "linkConfig.confDir"),
        ("l", HDFS, {"url": "file:///"}, ""),
        *((name, HDFS, {}, "") for name in ("db", "all", "two\nlines")),
    ):
        assert list(messages(server.call("POST", "link/", link_body(name, connector, **values)))) == [key]
    out = {"outputDirectory": "out"}
    for reads, writes, driver, key in (
        ({}, out, {}, "fromJobConfig"),
        ({"sql": "SELECT 1", "partitionColumn": "a"}, out, {}, "fromJobConfig.sql"),
        ({"sql": "SELECT 1 WHERE ${CONDITIONS}"}, out, {}, "fromJobConfig"),
        (ITEMS | {"checkColumn": "id"}, out, {}, "incrementalRead"),
        (ITEMS, {}, {}, "toJobConfig.outputDirectory"),
        (ITEMS, out | {"outputFormat": "ORC"}, {}, "toJobConfig.outputFormat"),
        (
            ITEMS,
            out | {"compression": "CUSTOM", "customCompression": "com.example.Brotli"},
            {},
            "toJobConfig.compression",
        ),
        (ITEMS, out | {"customCompression": "gzip"}, {}, "toJobConfig.compression"),
        (ITEMS, out | {"overrideNullValue": True, "nullValue": "a,b"}, {}, "toJobConfig.nullValue"),
        (ITEMS, out, {"numExtractors": 0}, "throttlingConfig.numExtractors"),
    ):
        assert list(messages(server.call("POST", "job/", job_body("j", "db", "files", reads, writes, **driver)))) == [
            key
        ]
    assert len(server.call("GET", "link/all")["links"]) == 2
    assert server.call("GET", "job/all") == {"jobs": []}


@on("postgres")
@pytest.mark.parametrize("place", ["password", "url", "properties"])
def test_password_is_encrypted_never_shown_and_not_sent_to_a_new_address(server, db, place):
    make_items(db, 3)
    login = login_of(db)
    if place == "url":
        login["connectionString"] += f"?password={login.pop('password')}"
    elif place == "properties":
        login["jdbcProperties"] = {"password": login.pop("password")}
    server.link("db", JDBC, **login)
    server.job("j", "db", server.files_link(), ITEMS, {"outputDirectory": "out", "appendMode": True})
    assert PASSWORD.encode() not in (server.folder / "store.db").read_bytes()

    shown = server.call("GET", "link/db")
    assert server.call("PUT", "link/db", shown)["validation-result"] == [{}]
    assert rows_of(server.run("j")) == 3

    moved = values_of(shown["links"][0]["link-config-values"])
    moved["connectionString"] = moved["connectionString"].replace(HOST, "localhost")
    reply = server.call("PUT", "link/db", link_body("db", JDBC, **moved))
    if place == "url":
        assert "Enter the password again" in messages(reply)["linkConfig.connectionString"]
    else:
        assert "address has changed" in str(reply)
        assert "password" in messages(reply, "WARNING")["linkConfig"]
        assert "password" in server.failure("j")
    server.running.signal(signal.SIGTERM).succeeded()


def test_password_within_a_url_among_the_overrides_is_a_secret(server):
    url = "postgresql://me:hunter2@127.0.0.1/metastore"
    server.link("lake", HDFS, configOverrides={"javax.jdo.option.ConnectionURL": url})
    shown = server.call("GET", "link/lake")
    assert "hunter2" not in str(shown)
    assert b"hunter2" not in (server.folder / "store.db").read_bytes()
    assert server.call("PUT", "link/lake", shown)["validation-result"] == [{}]

    copy = link_body("copy", HDFS, **values_of(shown["links"][0]["link-config-values"]))
    assert "Enter the password again" in messages(server.call("POST", "link/", copy))["linkConfig.configOverrides"]


@on("postgres")
def test_link_whose_key_was_lost_says_so_until_it_gets_its_password_again(ladle, server, db):
    make_items(db, 3)
    server.job("j", server.database_link(db), server.files_link(), ITEMS, {"outputDirectory": "out"})
    server.running.signal(signal.SIGTERM)
    (server.folder / "server.key").unlink()
    ladle.run("repository", "verify").failed("another key")
    server.start()
    assert "server.key" in server.failure("j")
    server.call("PUT", "link/db", link_body("db", JDBC, **login_of(db)))
    assert rows_of(server.run("j")) == 3
