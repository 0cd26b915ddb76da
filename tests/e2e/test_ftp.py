"""FTP, FTPS and SFTP as file systems, and Sqoop 2's connectors for them."""

import shutil
import signal
import subprocess
from secrets import token_hex

import pytest

from rig.database import ServerDatabase
from rig.ftp import Ftp, Sftp
from rig.server import HOST, PASSWORD, USER
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.increments import BY_ID, RECORD_PASSWORD
from tests.e2e.support.loading import table_rows
from tests.e2e.support.output import text_rows
from tests.e2e.support.program import faulty_disk
from tests.e2e.support.proxy import Fault, Proxy
from tests.e2e.support.server import JDBC, Server, login_of, rows_of

pytestmark = on("sqlite")


@pytest.fixture(scope="module")
def servers():
    with Ftp() as ftp, Ftp(tls=True) as ftps, Sftp() as sftp:
        yield {"ftp": ftp, "ftps": ftps, "sftp": sftp}


class Place:
    def __init__(self, server, ladle, db):
        name = f'a "{token_hex(4)}" ë%20'
        self.server, self.ladle, self.db = server, ladle, db
        self.path, self.uri = server.files / name / "out", f"{server.uri}/{name}/out"
        self.site = dict(server.site)

    def args(self, tool, *args):
        return [tool, *(f"-D{name}={value}" for name, value in self.site.items()), *self.db.connect_args(), *args]

    def load(self, *args, **how):
        return self.ladle.run(*self.args("import", "--table", "items", "--target-dir", self.uri, *args), **how)

    def ids(self):
        return sorted(int(row[0]) for part in self.path.glob("part-*") for row in text_rows(part))


@pytest.fixture(params=["ftp", "ftps", "sftp"])
def place(request, servers, ladle, db):
    return Place(servers[request.param], ladle, db)


def only(*schemes):
    return pytest.mark.parametrize("place", schemes, indirect=True)


@pytest.mark.parametrize("form", ["--as-textfile", "--as-parquetfile"])
def test_rows_go_there_and_back(ladle, db, place, form):
    make_items(db, 200_000)
    db.run("CREATE TABLE twin (id INTEGER, label TEXT)")
    place.load(form, "-m", 2).succeeded()
    assert [each.name for each in place.path.parent.iterdir()] == ["out"]
    ladle.run(*place.args("export", "--table", "twin", "--export-dir", place.uri)).succeeded()
    assert table_rows(db, "twin") == table_rows(db)


def test_directory_is_refused_added_to_and_replaced_and_stays_private(db, place):
    make_items(db, 4)
    place.load("--where", "id < 3", "-m", 1).succeeded()
    place.load().failed("already exists")
    place.path.chmod(0o700)
    (place.path / "part-m-00000").chmod(0o600)
    place.load("--where", "id = 3", "--append", "-m", 1).succeeded()
    assert place.ids() == [1, 2, 3]
    place.load("--where", "id = 4", "--delete-target-dir", "-m", 1).succeeded()
    assert place.ids() == [4]
    assert [path.stat().st_mode & 0o777 for path in (place.path, place.path / "part-m-00000")] == [0o700, 0o600]


@pytest.mark.exhaustive
@only("ftp")
def test_saved_job_delivers_each_row_once_wherever_it_is_killed(ladle, db, place):
    make_items(db, 1)
    command = place.args("import", "--table", "items", "--target-dir", place.uri, *BY_ID, "-m", 1)
    ladle.run("job", RECORD_PASSWORD, "--create", "j", "--", *command).succeeded()
    rows, collected = 1, []
    for step in range(1, 10_000, 7):
        rows += 1
        db.run(f"INSERT INTO items VALUES ({rows}, 'x')")
        killed = ladle.run("job", "--exec", "j", wrapper=faulty_disk(SENDS_COUNT=1, KILL_AT_STEP=step))
        ladle.run("job", "--exec", "j").succeeded()
        # Each file that stayed would add steps to the next run.
        collected += place.ids()
        for part in place.path.glob("part-*"):
            part.unlink()
        assert collected == list(range(1, rows + 1))
        if killed.status != -signal.SIGKILL:
            break
    assert rows > 10


@only("ftp")
def test_commit_whose_answer_is_lost_is_reported_as_done(db, place):
    make_items(db, 2)
    commit = Fault(f"RNTO /{place.path.parent.name}/out\r".encode(), "lose the answer", in_requests=True)
    with Proxy(ServerDatabase(place.server, "files"), faults=[commit]) as proxy:
        place.uri = place.uri.replace(f":{place.server.port}/", f":{proxy.server_address[1]}/")
        place.load("-m", 1).succeeded()
    assert commit.struck
    assert place.ids() == [1, 2]


@only("ftp")
def test_login_may_be_in_the_path_and_is_never_shown(ladle, db, place):
    make_items(db, 1)
    place.site, address = {}, place.uri.removeprefix("ftp://")
    place.uri = f"ftp://{USER}:wrong-word@{address}"
    assert "wrong-word" not in place.load().failed("refuses the login", "530")
    place.uri = f"ftp://{USER}:{PASSWORD}@{address}"
    place.load().succeeded()
    assert place.ids() == [1]


@only("ftp")
def test_each_path_logs_in_with_its_own_password(ladle, db, place):
    make_items(db, 1)
    right, wrong = (place.uri.replace("://", f"://{USER}:{word}@") for word in (PASSWORD, "wrong-word"))
    ladle.run("import", *db.connect_args(), "--table", "items", "--warehouse-dir", right).succeeded()
    ladle.run("cat", f"{right}/items", f"{wrong}/items").failed("refuses the login")


@only("ftps")
def test_certificate_is_checked_and_tls_is_demanded(db, place, servers):
    make_items(db, 1)
    del place.site["ssl.client.truststore.location"]
    place.load().failed("is not trusted")
    place.uri = servers["ftp"].uri.replace("ftp:", "ftps:") + "/out"
    place.load().failed("does not take TLS")


@only("sftp")
def test_unknown_host_is_refused_with_advice_that_works(ladle, db, place):
    make_items(db, 1)
    place.site["ladle.sftp.known-hosts"] = ladle.home / "known"
    subprocess.run(place.load().failed("host key").partition("run: ")[2], shell=True, check=True)
    place.load().succeeded()
    (ladle.home / "known").write_text(f"[{HOST}]:{place.server.port} {(place.server.folder / 'user.pub').read_text()}")
    place.load("--append").failed("has changed")


@only("ftp", "sftp")
def test_servers_connector_adds_sqoops_lines_to_a_folder(ladle, db, place):
    make_items(db, 2)
    host = place.server
    if is_sftp := isinstance(host, Sftp):
        (ladle.home / ".ssh").mkdir()
        shutil.copy(host.known_hosts, ladle.home / ".ssh" / "known_hosts")
        shutil.copy(host.folder / "user", ladle.home / ".ssh" / "id_ed25519")
    server = Server(ladle).start()
    login = {"username": host.user} if is_sftp else {"username": USER, "password": PASSWORD}
    target = server.link(
        "there", "sftp-connector" if is_sftp else "ftp-connector", server=HOST, port=host.port, **login
    )
    writes = {"outputDirectory": place.path.relative_to(host.files)}
    job = server.job("up", server.link("db", JDBC, **login_of(db)), target, {"tableName": "items"}, writes)
    assert [rows_of(server.run(job)) for _ in range(2)] == [2, 2]
    lines = sorted(line for file in place.path.glob("*.txt") for line in file.read_text().splitlines())
    assert lines == [f"{n},'{'filler ' * 13}'" for n in (1, 1, 2, 2)]
