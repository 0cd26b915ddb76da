"""The ways in to Hive: transports, logins and its own programs."""

import pytest

from rig.hive import Hive4
from rig.jvm import write_site
from rig.server import PASSWORD, USER
from tests.hadoop.test_rig import LOOPBACK, listening_addresses
from tests.hadoop.warehouse import PEOPLE, PEOPLE_ROWS, Warehouse, through

LOGIN = ["--hs2-user", USER, "--hs2-password"]


@through("hive4-none")
@pytest.mark.parametrize("way", ["nosasl", "ldap", "tls", "http"])
def test_a_password_opens_each_transport(warehouse, db, way):
    db.run(PEOPLE)
    url = ["--hs2-url", warehouse.hive.urls[way]]
    if way != "nosasl":
        warehouse.hive_import("people", *url, *LOGIN, "not-the-one").failed("Cannot log in to HiveServer2")
    warehouse.hive_import("people", *url, *LOGIN, PASSWORD, "--verbose").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS


@through("hive4-none")
def test_tls_checks_who_answers(warehouse, db):
    db.run(PEOPLE)
    url = warehouse.hive.urls["tls"]
    for wrong in (url.partition(";sslTrustStore")[0], url.replace("localhost", "127.0.0.1")):
        warehouse.hive_import("people", "--hs2-url", wrong, *LOGIN, PASSWORD).failed("Cannot connect to HiveServer2")
    assert warehouse.tables() == []


@through("hive4-none")
def test_the_wrong_transport_is_explained(warehouse, db):
    db.run(PEOPLE)
    warehouse.hive_import("people", "--hs2-url", f"{warehouse.hive.url}/;auth=noSasl").failed("login and transport")
    binary = warehouse.hive.urls["http"].partition(";")[0]
    warehouse.hive_import("people", "--hs2-url", binary).failed("login and transport")


@through("hive4-none")
def test_the_site_names_the_server_and_the_url_the_database(warehouse, ladle, db, hive4):
    db.run(PEOPLE)
    site = {"hive.server2.thrift.bind.host": "127.0.0.1", "hive.server2.thrift.port": hive4.port}
    write_site(ladle.home / "conf" / "hive-site.xml", site)
    warehouse.hive_import("people", "--hive-home", ladle.home).succeeded()
    url = f"{hive4.url}/{warehouse.name}"
    warehouse.run("import", "--table", "people", "--hive-import", "--hive-table", "more", "--hs2-url", url).succeeded()
    assert warehouse.tables() == ["more", "people"]


@pytest.mark.parametrize(
    ("warehouse", "program"), [("spark-none", "beeline"), ("hive4-none", "hive")], indirect=["warehouse"]
)
def test_a_program_on_the_path_runs_the_statements(warehouse, db, spark, program):
    """Since Hive 3, hive is a name for beeline."""
    db.run(PEOPLE + "; INSERT INTO people VALUES (4, 'a|b' || char(10))")
    warehouse.install(program, [*spark.beeline, "-u", warehouse.hive.url, "-n", USER])
    warehouse.hive_import("people", "--fields-terminated-by", "|").succeeded()
    warehouse.hive_import("people", "--hive-overwrite").succeeded()
    assert warehouse.rows("people") == [*PEOPLE_ROWS, (4, "a|b\n")]


@pytest.fixture(scope="module")
def secure_hive(kdc):
    with Hive4(kdc=kdc) as server:
        yield server


@pytest.mark.parametrize("way", ["binary", "private", "http", "metastore"])
def test_kerberos_opens_each_transport(secure_hive, kdc, ladle, db, way):
    db.run(PEOPLE + "; CREATE TABLE back (id INT, name TEXT)")
    site = {"uris": secure_hive.metastore, "sasl.enabled": True, "kerberos.principal": f"hive/_HOST@{kdc.realm}"}
    write_site(ladle.home / "conf" / "hive-site.xml", {f"hive.metastore.{k}": v for k, v in site.items()})
    url = ["--hs2-url", secure_hive.urls.get(way, secure_hive.url)]
    access = ["--hive-home", ladle.home] if way == "metastore" else url
    target = ["--hive-import", "--hive-table", f"t_{way}", "--warehouse-dir", secure_hive.folder / "staging"]

    def run(tool, *args):
        return ladle.run(tool, *db.connect_args(), *access, *args, wrapper=Warehouse.sharing)

    ticket = kdc.login("etl")
    ladle.environment |= {"KRB5_CONFIG": ticket["KRB5_CONFIG"], "KRB5CCNAME": f"FILE:{ladle.home}/none"}
    run("import", "--table", "people", *target).failed()
    if way != "metastore":
        run("import", "--table", "people", *target, "--hs2-user", "etl", "--hs2-keytab", kdc.keytab("etl")).succeeded()
        assert not (ladle.home / "none").exists()
    ladle.environment |= ticket
    run("import", "--table", "people", *target, "--hive-overwrite").succeeded()
    run("export", "--table", "back", "--hcatalog-table", f"t_{way}").succeeded()
    assert db.query("SELECT * FROM back ORDER BY id") == PEOPLE_ROWS


@pytest.mark.parametrize("way", ["binary", "private", "http", "token", "metastore"])
def test_a_delegation_token_opens_each_transport(secure_hive, kdc, ladle, db, way):
    db.run(PEOPLE)
    site = {"uris": secure_hive.metastore, "sasl.enabled": True, "kerberos.principal": f"hive/_HOST@{kdc.realm}"}
    write_site(ladle.home / "conf" / "hive-site.xml", {f"hive.metastore.{k}": v for k, v in site.items()})
    urls = secure_hive.urls | {"token": secure_hive.url.partition(";")[0] + ";auth=delegationToken"}
    access = ["--hive-home", ladle.home] if way == "metastore" else ["--hs2-url", urls.get(way, secure_hive.url)]
    target = ["--hive-import", "--hive-table", f"by_{way}", "--warehouse-dir", secure_hive.folder / "staging"]
    command = ["import", *db.connect_args(), "--table", "people", *access, *target]
    ladle.environment |= {"KRB5_CONFIG": str(kdc.config), "KRB5CCNAME": f"FILE:{ladle.home}/none"}
    ladle.run(*command).failed()
    ladle.environment["HADOOP_TOKEN_FILE_LOCATION"] = str(secure_hive.token_file())
    ladle.run(*command, "--validate", wrapper=Warehouse.sharing).succeeded()
    assert any((secure_hive.folder / "warehouse" / f"by_{way}").iterdir())


@through("hive4-metastore")
def test_only_the_tables_own_folder_need_be_writable(warehouse, db, hdfs):
    db.run(PEOPLE)
    warehouse.hive_import("people").succeeded()
    hdfs.dfs("-chmod", "755", warehouse.location)
    hdfs.dfs("-chown", "hive", warehouse.location)
    warehouse.hive_import("people").succeeded()
    warehouse.hive_import("people", "--hive-overwrite").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS
    assert not any(".ladle" in name for name in warehouse.files())


@through("hive4-both")
def test_a_closed_warehouse_is_filled_and_read_by_statements(warehouse, db, hdfs):
    db.run(PEOPLE + "; CREATE TABLE back (id INT, name TEXT)")
    warehouse.sql("CREATE TABLE people (id INT, name STRING) STORED AS ORC")
    hdfs.dfs("-chmod", "-R", "700", warehouse.location)
    warehouse.hcatalog("import", "people", "people").succeeded()
    warehouse.hcatalog("export", "back", "people").succeeded()
    assert db.query("SELECT * FROM back ORDER BY id") == warehouse.rows("people") == PEOPLE_ROWS


@through("hive4-metastore")
def test_a_tables_further_columns_are_null(warehouse, db):
    db.run(PEOPLE)
    warehouse.sql("CREATE TABLE people (id INT, name STRING, loaded STRING)")
    warehouse.hive_import("people").succeeded()
    assert warehouse.rows("people") == [(*row, None) for row in PEOPLE_ROWS]


def test_hive_and_spark_listen_on_loopback_only(hive4, spark, secure_hive):
    for process in (hive4._process, spark._process, spark.metastore_process, secure_hive._process):
        addresses = set(listening_addresses(process.pid))
        assert addresses
        assert addresses <= set(LOOPBACK)
