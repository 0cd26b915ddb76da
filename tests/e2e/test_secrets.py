"""A marked password goes in by every route, and comes out in no output, file or child's arguments."""

import itertools
import re
from dataclasses import replace
from urllib.parse import quote

import pytest

from rig.jvm import write_site
from rig.server import HOST, free_port
from tests.e2e.support import REPOSITORY
from tests.e2e.support.dialects import limited_user, make_items, on
from tests.e2e.support.increments import RECORD_PASSWORD
from tests.e2e.support.proxy import Fault, Proxy

# Each half is marked, since a parser or a mask may stop at any of the characters between them.
SECRET = "m4rked p@ss&w=r;d/m4rked"
ENCODED = quote(SECRET, safe="")
STORE = REPOSITORY / "tests" / "cases" / "credential-stores" / "locked.jceks"
IN_STORE, OF_STORE = "under lock", "open-sesame"
MARKS = re.compile(f"m4rked|{IN_STORE}|{OF_STORE}".encode())
# It stands for any program that Ladle starts, and gives away all that it was told in its complaint.
TELLTALE = """#!/bin/sh
echo "$0 $*" >> "$HOME/children"
for word; do [ "$last" = -w ] && password=$(cat "$word"); last=$word; done
echo "Error: $BEELINE_URL_LADLE $password" >&2
exit 1
"""


class Watch:
    """Runs the program as noisily as it can be, and searches all that it leaves."""

    def __init__(self, ladle):
        self.ladle, self.root = ladle, ladle.home.parent
        self.given = self.root / "given"
        self.styles = itertools.cycle(itertools.product(["sqoop", "ladle"], ["text", "json"]))
        for folder in ("given", "bin", "tmp"):
            (self.root / folder).mkdir()
        for name in ("java", "javac", "beeline"):
            (self.root / "bin" / name).write_text(TELLTALE)
            (self.root / "bin" / name).chmod(0o755)
        ladle.environment |= {
            "PATH": f"{self.root}/bin:/usr/bin:/bin",
            "TMPDIR": str(self.root / "tmp"),
            "SQOOP_CONF_DIR": str(self.given),
            "AWS_ENDPOINT_URL": f"http://{HOST}:{free_port()}",
        }

    def file(self, text):
        (self.given / "file").write_text(text)
        return self.given / "file"

    def site(self, properties):
        write_site(self.given / "sqoop-site.xml", properties)
        return []

    def variables(self, **values):
        self.ladle.environment |= values
        return []

    def run(self, status, *args, noisy=True):
        name, log_format = next(self.styles)
        args = list(args)
        if noisy:
            at = args.index("--") if "--" in args else len(args)
            args[at:at] = ["--verbose", "--log-format", log_format, "--report", "report.json"]
        if "-P" in args:
            terminal = self.ladle.start_on_terminal(*args)
            terminal.wait_for("Enter password")
            terminal.type(SECRET + "\n")
            found, output = terminal.wait(), terminal.screen
        else:
            result = self.ladle.run(*args, name=name)
            found, output = result.status, result.stdout + result.stderr
        assert found == status, output
        assert not MARKS.search(output.encode()), output
        assert [p for p in self.files() if MARKS.search(bytes(p) + p.read_bytes())] == []
        return output

    def files(self):
        return [path for path in self.root.rglob("*") if path.is_file() and not path.is_relative_to(self.given)]


@pytest.fixture
def watch(ladle):
    return Watch(ladle)


def named(db):
    return ["--connect", db.url, "--username", db.user]


def by_alias(watch, db):
    watch.variables(HADOOP_CREDSTORE_PASSWORD=OF_STORE)
    return [f"-Dhadoop.security.credential.provider.path=jceks://file{STORE}", *named(db), "--password-alias", "vault"]


def by_sqoop_env(watch, db):
    (watch.given / "sqoop-env.sh").write_text(f"PGPASSWORD='{SECRET}'\n")
    return named(db)


DATABASE_ROUTES = {
    "option": lambda watch, db: [*named(db), "--password", SECRET],
    "prompt": lambda watch, db: [*named(db), "-P"],
    "file": lambda watch, db: [*named(db), "--password-file", watch.file(SECRET)],
    "alias": by_alias,
    "environment": lambda watch, db: named(db) + watch.variables(PGPASSWORD=SECRET),
    "sqoop-env": by_sqoop_env,
    "options-file": lambda watch, db: [*named(db), "--options-file", watch.file(f"--password\n{SECRET}\n")],
    "parameter-file": lambda watch, db: [*named(db), "--connection-param-file", watch.file(f"password={SECRET}\n")],
    "url-parameter": lambda watch, db: ["--connect", f"{db.url}?user={db.user}&password={ENCODED}"],
    "url-login": lambda watch, db: ["--connect", db.url[5:].replace("//", f"//{db.user}:{ENCODED}@")],
}


@pytest.mark.parametrize(
    ("dialect", "route"), [*(("postgres", route) for route in DATABASE_ROUTES), ("mysql", "url-parameter")]
)
def test_password_of_a_database(watch, db, route):
    def command(through, *args):
        return ["import", *DATABASE_ROUTES[route](watch, through), "--delete-target-dir", "-m", 1, *args]

    make_items(db, 500)
    reader = limited_user(db, password=IN_STORE if route == "alias" else SECRET)
    with Proxy(reader, faults=[Fault(30_000)]) as proxy:
        assert "Starting over" in watch.run(0, *command(proxy.db, "--table", "items", "--retry-wait", 0))
    watch.run(1, *command(reader, "--table", "missing"))
    watch.run(1, *command(replace(reader, user="stranger"), "--table", "items"))
    watch.run(1, *command(replace(reader, via_port=free_port()), "--table", "items"))
    if route != "prompt":
        watch.run(1, *command(reader, "--table", "items", "--no-such-option"))
        watch.run(0, "check", *command(reader, "--table", "items"))


@on("postgres")
@pytest.mark.parametrize("route", ["option", "options-file", "url-parameter", "url-login"])
def test_password_of_a_saved_job(watch, db, route):
    make_items(db, 3)
    reader = limited_user(db, password=SECRET)
    saved = ["--", "import", *DATABASE_ROUTES[route](watch, reader), "--table", "items", "--append"]
    watch.run(0, "job", "--create", "asking", *saved)
    watch.run(0, "job", "--exec", "asking", "--", "--password", SECRET)
    watch.run(1, "job", "--exec", "asking", "--", "--password", SECRET + "?")
    # The one file that is meant to hold it.
    watch.variables(LADLE_HOME=str(watch.given))
    watch.run(0, "job", RECORD_PASSWORD, "--create", "keeping", *saved)
    watch.run(0, "job", "--exec", "keeping")
    watch.run(1, "job", "--exec", "keeping", "--", "--table", "missing")
    for action in ("--show", "--history"):
        watch.run(0, "job", action, "keeping")


@on("postgres")
def test_password_of_a_job_store_or_of_a_copys_target(watch, db):
    make_items(db, 3)
    owner = limited_user(db, password=SECRET)
    db.run(f"GRANT CREATE ON SCHEMA public TO {owner.user}")
    for store, status in ((owner, 0), (replace(owner, user="stranger"), 1)):
        copy = ["copy", *db.connect_args(), "--table", "items", "--to-table", "twin", "--create-table", "--to-connect"]
        watch.run(status, *copy, store.url, "--to-username", store.user, "--to-password", SECRET, "--where", "id = 1")
        watch.run(status, *copy, f"{store.url}?user={store.user}&password={ENCODED}", "--where", "id = 2")
        login = ["--meta-connect", store.url, "--meta-username", store.user, "--meta-password", SECRET]
        watch.run(status, "job", *login, "--create", "nightly", "--", "list-tables", *db.connect_args())
        settings = {"url": store.url, "username": store.user, "password": SECRET}
        watch.site({f"sqoop.metastore.client.autoconnect.{key}": value for key, value in settings.items()})
        watch.run(status, "job", "--show", "nightly")


def other_routes(watch):
    """Each fails, for want of a server or at the hands of TELLTALE."""
    nowhere = f"{HOST}:{free_port()}"
    hive = ["--hive-import", "--hs2-user", "etl", "--hs2-url"]
    direct, by_beeline = f"jdbc:hive2://{nowhere}/", f"jdbc:hive2://{nowhere}/;serviceDiscoveryMode=zooKeeper"
    bucket = ["--target-dir", "s3a://lake/out"]
    for url in (direct, by_beeline):
        yield [], [*hive, url, "--hs2-password", SECRET]
        yield [], [*hive, f"{url};password={ENCODED}"]
        yield [], [*hive, f"{url};ssl=true;sslTrustStore=none.jks;trustStorePassword=m4rked"]
        yield watch.site({"ladle.hs2-password": SECRET}), [*hive, url]
    keys = {"fs.s3a.access.key": "etl", "fs.s3a.secret.key": SECRET, "fs.s3a.session.token": "m4rked"}
    yield watch.site({}) + [f"-D{name}={value}" for name, value in keys.items()], bucket
    yield watch.site(keys), bucket
    yield watch.site({}) + watch.variables(AWS_ACCESS_KEY_ID="etl", AWS_SECRET_ACCESS_KEY=SECRET), bucket
    yield [], ["--target-dir", f"s3a://etl:{ENCODED}@lake/out"]
    yield [], ["--target-dir", "s3n://etl:m4rked/m4rked@lake/out"]
    loader = "-Dorg.apache.sqoop.credentials.loader."
    sealed = [f"{loader}class=x.CryptoFileLoader", f"{loader}crypto.passphrase={SECRET}"]
    yield sealed, ["--password-file", watch.file("not sealed by it")]


@on("sqlite")
def test_password_of_hive_or_a_bucket(watch, db):
    make_items(db, 3)
    for number, (generic, options) in enumerate(other_routes(watch)):
        command = ["import", *generic, *db.connect_args(), "--table", "items", *options]
        watch.run(1, *command)
        watch.run(0, "job", "--create", f"job{number}", "--", *command, noisy=False)
    assert "beeline -f" in (watch.ladle.home / "children").read_text()


@pytest.mark.parametrize(
    "url",
    [
        "jdbc:oracle:thin:etl/m4rked@{}/shop",
        "jdbc:sqlserver://{};user=etl;password={{m4rked;m4rked}}",
        "jdbc:db2://{}/shop:user=etl;password=m4rked;",
    ],
)
def test_password_for_a_jdbc_driver(watch, url):
    (watch.given / "driver.jar").touch()
    connect = ["--connect", url.format(f"{HOST}:{free_port()}"), "--table", "items"]
    watch.run(1, "import", "-libjars", watch.given / "driver.jar", *connect)
    assert "java " in (watch.ladle.home / "children").read_text()


@pytest.mark.parametrize(
    "name",
    [
        "fs.azure.account.key.acct.dfs.core.windows.net",
        "fs.azure.account.oauth2.client.secret.acct.dfs.core.windows.net",
        "fs.azure.sas.box.acct.blob.core.windows.net",
        "fs.s3a.bucket.lake.access.key",
        "fs.s3a.encryption.key",
        "fs.gs.auth.service.account.private.key",
        "my.password.prod",
    ],
)
def test_no_key_of_a_store_is_saved_or_shown(ladle, name):
    command = ["import", "-D", f"{name}=k3y-0f-st0re", "-D", "fs.s3a.bucket.secret-plans.endpoint=kept"]
    created = ladle.run("job", "--create", "j", "--", *command, "--connect", "jdbc:sqlite:a.db", "--table", "t")
    assert name in created.succeeded().stderr
    stored = b"".join(file.read_bytes() for file in ladle.home.rglob("store.db*"))
    assert b"kept" in stored
    assert b"k3y-0f-st0re" not in stored + created.stderr.encode()
