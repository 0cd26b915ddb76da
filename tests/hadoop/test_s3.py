"""How S3 is found and logged in to."""

import pytest

from rig import jvm
from rig.s3 import CONFINED
from rig.server import HOST, PASSWORD, USER
from tests.e2e.support.dialects import make_items
from tests.hadoop.gateway import Gateway
from tests.hadoop.stores import S3Store
from tests.hadoop.test_hdfs import FEW_ROWS, import_to

NO_KEYS = {"fs.s3a.access.key": None, "fs.s3a.secret.key": None}


@pytest.fixture
def store(ladle, s3, db):
    make_items(db, 3)
    return S3Store(ladle, s3)


def test_keys_and_endpoint_can_come_from_the_environment(store, db):
    store.ladle.environment["AWS_ENDPOINT_URL"] = store.site["fs.s3a.endpoint"]
    store.configure(dict.fromkeys(store.site))
    store.attempt(db, *FEW_ROWS).failed("no credentials", "fs.s3a.access.key")
    store.ladle.environment.update(AWS_ACCESS_KEY_ID=USER, AWS_SECRET_ACCESS_KEY=PASSWORD)
    import_to(store, db, store.uri.replace("s3a:", "s3:") + "/out").succeeded()
    assert store.dataset().ids() == [1, 2, 3]


def test_keys_can_come_from_a_profile(store, db):
    store.configure(NO_KEYS)
    (store.ladle.home / ".aws").mkdir()
    (store.ladle.home / ".aws" / "credentials").write_text(
        f"[night]\naws_access_key_id={USER}\naws_secret_access_key={PASSWORD}\n"
    )
    store.ladle.environment["AWS_PROFILE"] = "night"
    assert store.load(db, *FEW_ROWS).ids() == [1, 2, 3]


def test_keys_can_come_from_a_credential_store(store, db):
    provider = f"jceks://file{store.conf}/s3.jceks"
    java = jvm.java_command(store.conf, 128, jvm.class_path(jvm.SOURCES / "hdfs.xml"))
    shell = "org.apache.hadoop.security.alias.CredentialShell"
    jvm.run_tool(*java, shell, "create", "fs.s3a.secret.key", "-value", PASSWORD, "-provider", provider)
    store.configure({"fs.s3a.secret.key": None, "hadoop.security.credential.provider.path": provider})
    assert store.load(db, *FEW_ROWS).ids() == [1, 2, 3]


def test_wrong_key_or_bucket_is_named(store, db):
    store.ladle.run("cat", "s3a://no-such-bucket/out").failed("s3a://no-such-bucket/out")
    store.configure({"fs.s3a.bucket.lake.secret.key": "mistaken-key"})
    assert "mistaken-key" not in store.attempt(db, *FEW_ROWS).failed(store.uri, "SignatureDoesNotMatch")


def test_endpoint_without_a_scheme_has_tls_and_its_certificate_is_checked(store, db, s3):
    store.configure({"fs.s3a.endpoint": f"{HOST}:{s3.tls_port}"})
    store.attempt(db, *FEW_ROWS).failed("certificate")
    store.ladle.environment["AWS_CA_BUNDLE"] = str(s3.certificates.ca)
    assert store.load(db, *FEW_ROWS).ids() == [1, 2, 3]


def test_directory_of_more_than_a_page_of_objects_is_read_and_replaced_whole(store, db):
    for number in range(1010):
        store.put(f"out/part-{number}", f"{number}\n".encode())
    db.run("CREATE TABLE numbers (n INTEGER)")
    store.ladle.run("export", *db.connect_args(), "--table", "numbers", "--export-dir", f"{store.uri}/out").succeeded()
    assert db.query("SELECT count(DISTINCT n) FROM numbers") == [(1010,)]
    store.load(db, *FEW_ROWS, "--delete-target-dir").assert_finished()


@pytest.mark.parametrize(
    ("scheme", "names"),
    [
        ("oss", ["endpoint", "accessKeyId", "accessKeySecret"]),
        ("cosn", ["bucket.endpoint_suffix", "userinfo.secretId", "userinfo.secretKey"]),
    ],
)
def test_alibabas_and_tencents_stores_have_their_own_settings(store, db, scheme, names):
    target = store.uri.replace("s3a:", f"{scheme}:") + "/out"
    store.configure({f"fs.{scheme}.{names[0]}": store.site["fs.s3a.endpoint"]})
    import_to(store, db, target).failed(f"fs.{scheme}.{names[1]}")
    store.configure({f"fs.{scheme}.{names[1]}": USER, f"fs.{scheme}.{names[2]}": PASSWORD})
    assert target in import_to(store, db, target).summary
    assert store.dataset().ids() == [1, 2, 3]


def test_emrs_encryption_is_obeyed_or_refused(store, db):
    target = store.uri.replace("s3a:", "s3:") + "/out"
    jvm.write_site(store.conf / "emrfs-site.xml", {"fs.s3.cse.enabled": True})
    import_to(store, db, target).failed("fs.s3.cse.enabled")
    jvm.write_site(store.conf / "emrfs-site.xml", {"fs.s3.enableServerSideEncryption": True})
    with Gateway() as gateway:
        store.route_through(gateway)
        import_to(store, db, target).succeeded()
    assert gateway.count("^PUT.*x-amz-server-side-encryption: AES256") == gateway.count("^PUT") > 0


def test_only_the_targets_own_prefix_need_be_writable(store, db):
    store.path, store.uri = "/landing", f"{store.server.uri}/landing"
    store.configure({"fs.s3a.access.key": CONFINED})
    store.attempt(db, *FEW_ROWS, target="other").failed("AccessDenied")
    assert store.load(db, *FEW_ROWS, target="own").ids() == [1, 2, 3]
    store.attempt(db, *FEW_ROWS, target="own").failed("already exists")
    assert store.load(db, *FEW_ROWS, "--append", target="own").ids() == [1, 1, 2, 2, 3, 3]
    store.load(db, *FEW_ROWS, "--delete-target-dir", target="own").assert_finished()
