"""How HDFS is found, logged in to and told about new files."""

import shutil

import pytest

from rig import jvm
from tests.e2e.support.dialects import make_items, make_table
from tests.hadoop.gateway import Gateway
from tests.hadoop.stores import HdfsStore

FEW_ROWS = ["--table", "items", "-m", 1]


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, 3)


@pytest.fixture
def store(ladle, hdfs):
    return HdfsStore(ladle, hdfs)


@pytest.fixture
def secure(ladle, secure_hdfs):
    store = HdfsStore(ladle, secure_hdfs)
    shutil.copy(secure_hdfs.conf / "ssl-client.xml", store.conf)
    ladle.environment.update(KRB5_CONFIG=str(secure_hdfs.kdc.config), KRB5CCNAME=f"FILE:{ladle.home}/no-tickets")
    return store


def import_to(store, db, target, *generic):
    return store.ladle.run("import", *generic, *db.connect_args(), *FEW_ROWS, "--target-dir", target)


def test_bare_paths_are_on_the_default_file_system_and_relative_ones_at_home(store, db, hdfs):
    user = store.path.rpartition("/")[2]
    store.ladle.environment.update(HADOOP_CONF_DIR=str(hdfs.conf), HADOOP_USER_NAME=user)
    assert f"to {store.uri}/out " in import_to(store, db, f"{store.path}/out").summary
    assert store.dataset().ids() == [1, 2, 3]
    store.ladle.run("import", *db.connect_args(), *FEW_ROWS).succeeded()
    assert hdfs.dfs("-stat", "%u", f"/user/{user}/items/part-m-00000") == f"{user}\n"
    import_to(store, db, f"file://{store.ladle.target.path}").succeeded()
    assert store.ladle.target.ids() == [1, 2, 3]


def test_name_node_can_be_named_by_either_of_its_ports(store, db, hdfs):
    import_to(store, db, f"hdfs://{hdfs.site['dfs.namenode.rpc-address.lake.nn0']}{store.path}/rpc").succeeded()
    del store.ladle.environment["HADOOP_CONF_DIR"]
    import_to(store, db, f"{store.path}/web", "-fs", f"webhdfs://{hdfs.web[0]}").succeeded()
    assert store.dataset("rpc").ids() == store.dataset("web").ids() == [1, 2, 3]


def test_new_files_follow_the_sites_replication_block_size_and_umask(store, db):
    store.load(db, *FEW_ROWS, target="usual")
    assert (store.stat("%a", "usual"), store.stat("%a %r", "usual/part-m-00000")) == ("755", "644 1")
    store.configure({"dfs.replication": 2, "dfs.blocksize": "2m", "fs.permissions.umask-mode": "027"})
    store.load(db, *FEW_ROWS)
    assert (store.stat("%a", "out"), store.stat("%a %r %o", "out/part-m-00000")) == ("750", "640 2 2097152")


def test_refusals_of_hdfs_are_passed_on_at_once(store, db, hdfs):
    store.attempt(db, *FEW_ROWS, target="a:b").failed("a:b")
    import_to(store, db, f"{store.path}/out", "-Ddfs.blocksize=512").failed("minimum")
    hdfs.dfs("-chmod", "755", store.path)
    store.attempt(db, *FEW_ROWS).failed(store.uri, "Permission denied: user=etl")
    assert store.dataset().surroundings() == {}


def test_server_that_is_not_webhdfs_is_named(store, db, s3):
    import_to(store, db, f"webhdfs://127.0.0.1:{s3.port}/out").failed("not as WebHDFS does")


def test_libhdfs_says_what_it_needs(store, db):
    import_to(store, db, f"{store.uri}/out", "-Dladle.hdfs.client=libhdfs").failed("libhdfs", "CLASSPATH")


def test_kerberos_ticket_logs_in_over_tls(secure, db, kdc):
    secure.attempt(db, *FEW_ROWS).failed("kinit")
    secure.ladle.environment.update(kdc.login("ana"))
    make_table(db, "id INTEGER PRIMARY KEY, v TEXT", "g, hex(randomblob(5000))", 300, "wide")
    written = secure.load(db, "--table", "wide", "-m", 1)
    assert (len(written.ids()), secure.stat("%u", "out/part-m-00000")) == (300, "ana")
    assert written.rows()[-1][1][:20] in secure.ladle.run("cat", f"{secure.uri}/out").succeeded().stdout
    assert f"{secure.server.uri}/user/ana/home " in import_to(secure, db, "home").summary


def test_kerberos_is_used_when_the_server_asks_for_it(secure, db, kdc):
    secure.ladle.environment.update(kdc.login("ana"), SSL_CERT_FILE=str(secure.server.certificates.ca))
    del secure.ladle.environment["HADOOP_CONF_DIR"]
    import_to(secure, db, f"swebhdfs://{secure.server.web[0]}{secure.path}/out").succeeded()
    assert secure.stat("%u", "out") == "ana"


@pytest.mark.parametrize("form", ["WRITABLE", "PROTOBUF"])
def test_delegation_token_logs_in_without_a_ticket(secure, db, form):
    secure.ladle.environment["HADOOP_TOKEN_FILE_LOCATION"] = str(secure.server.token_file("bob", form))
    result = secure.attempt(db, *FEW_ROWS, "--verbose").succeeded()
    assert "delegation" not in result.stderr
    assert (secure.dataset().ids(), secure.stat("%u", "out/part-m-00000")) == ([1, 2, 3], "bob")


def test_certificate_must_be_trusted_and_name_the_host(secure, db, kdc):
    secure.ladle.environment.update(kdc.login("ana"))
    port = secure.server.web[0].partition(":")[2]
    import_to(secure, db, f"swebhdfs://other.localhost:{port}/tmp/out").failed("SSL", "other.localhost")
    (secure.conf / "ssl-client.xml").unlink()
    secure.attempt(db, *FEW_ROWS).failed("certificate")

    store = secure.conf / "trust.p12"
    jvm.run_tool(
        "openssl",
        "pkcs12",
        "-export",
        "-nokeys",
        "-in",
        secure.server.certificates.ca,
        "-out",
        store,
        "-passout",
        "pass:right",
    )
    secure.configure({"ssl.client.truststore.location": store, "ssl.client.truststore.password": "mistaken"})
    secure.attempt(db, *FEW_ROWS).failed("trust.p12", "password")
    secure.configure({"ssl.client.truststore.password": "right"})
    assert secure.load(db, *FEW_ROWS).ids() == [1, 2, 3]


@pytest.mark.parametrize("how", ["--delete-target-dir", "--append"])
def test_folder_and_files_stay_as_private_as_they_were(store, db, hdfs, how):
    folder = f"{store.path}/out"
    store.load(db, *FEW_ROWS)
    hdfs.dfs("-chmod", "-R", "o-rwx", folder)
    hdfs.dfs("-setfacl", "-m", "user:analyst:r-x,default:user:analyst:r-x", folder)
    before = hdfs.dfs("-getfacl", folder)
    store.load(db, *FEW_ROWS, how)
    assert hdfs.dfs("-getfacl", folder) == before
    newest = hdfs.dfs("-getfacl", f"{folder}/part-m-0000{int(how == '--append')}")
    assert ("user:analyst:r-x" in newest, "other::---" in newest) == (True, True)


def test_group_that_cannot_be_kept_leaves_its_rights_to_no_other(store, db, hdfs):
    store.load(db, *FEW_ROWS)
    hdfs.dfs("-chmod", "750", f"{store.path}/out")
    hdfs.dfs("-chgrp", "auditors", f"{store.path}/out")
    store.load(db, *FEW_ROWS, "--delete-target-dir")
    assert store.stat("%a", "out") == "700"


def test_view_leads_to_the_cluster_of_its_mount_table(store, db):
    store.configure({"fs.defaultFS": "viewfs://all", "fs.viewfs.mounttable.all.link./data": store.uri})
    import_to(store, db, "/data/out").succeeded()
    assert store.dataset().ids() == [1, 2, 3]
    import_to(store, db, "/elsewhere/out").failed("no mount point")


def test_router_is_asked_on_its_own_port(store, db, hdfs):
    host, _, port = hdfs.web[0].partition(":")
    store.configure({"dfs.federation.router.http-address": f"0.0.0.0:{port}", "dfs.namenode.http-address": "0.0.0.0:1"})
    import_to(store, db, f"hdfs://{host}:8888{store.path}/out").succeeded()
    assert store.dataset().ids() == [1, 2, 3]
    import_to(store, db, f"hdfs://{host}:8020/out").failed("ladle.hdfs.url.localhost", "libhdfs")


def test_gateway_gets_a_password(store, db):
    with Gateway() as gateway:
        store.route_through(gateway)
        gateway.edit = lambda data: data.replace(b"?op=", b"?user.name=ana&op=", 1)
        store.configure({"ladle.hdfs.user": "ana", "ladle.hdfs.password": "knock"})
        assert store.load(db, *FEW_ROWS).ids() == [1, 2, 3]
    assert gateway.count("Authorization: Basic YW5hOmtub2Nr") == len(gateway.seen) > 0


@pytest.mark.parametrize(("how", "ids"), [("--append", [1, 1, 2, 2, 3, 3]), ("--delete-target-dir", [1, 2, 3])])
def test_only_the_target_itself_need_be_writable(store, db, hdfs, how, ids):
    store.load(db, *FEW_ROWS)
    hdfs.dfs("-chmod", "755", store.path)
    written = store.load(db, *FEW_ROWS, how)
    assert written.ids() == ids
    assert ".ladle" not in hdfs.dfs("-ls", "-R", store.path)
