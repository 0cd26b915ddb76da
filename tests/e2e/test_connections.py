"""URLs, passwords and TLS."""

import socket
from dataclasses import replace
from urllib.parse import quote

import pytest

from rig.certificates import issue_certificates
from rig.server import HOST
from tests.e2e.support.dialects import limited_user, major_version, make_items, on, on_servers
from tests.e2e.support.proxy import Proxy

SECRET = "s3cr3t p@ss&w=rd/é"
SECRET_START = "s3cr3t"


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, 3)


@pytest.fixture
def reader(db, items):
    return limited_user(db, password=SECRET)


@pytest.fixture
def rest(ladle):
    return ["--table", "items", "--target-dir", ladle.target.path]


def login_args(source, db, password, folder):
    """The options that give the password through one of its sources."""
    file, encoded = folder / "login", quote(password, safe="")
    named = ["--connect", db.url, "--username", db.user]
    content, args = {
        "option": ("", [*named, "--password", password]),
        "joined-option": ("", [*named, f"--password={password}"]),
        "file": (password, [*named, "--password-file", file]),
        "file-uri": (password, [*named, "--password-file", file.as_uri()]),
        "options-file": (f"# login\n--password\n{password}\n", [*named, "--options-file", file]),
        "param-file": (f"password={password}\n".replace("é", "\\u00e9"), [*named, "--connection-param-file", file]),
        "url-parameter": ("", ["--connect", f"{db.url}?user={db.user}&password={encoded}"]),
        "url-login": ("", ["--connect", db.url.removeprefix("jdbc:").replace("//", f"//{db.user}:{encoded}@")]),
    }[source]
    file.write_text(content)
    return args


@on_servers
@pytest.mark.parametrize(
    "source",
    ["option", "joined-option", "file", "file-uri", "options-file", "param-file", "url-parameter", "url-login"],
)
def test_password_works_from_each_source_and_is_never_shown(ladle, reader, rest, source):
    def run(password, *args, name="ladle"):
        result = ladle.run("import", *login_args(source, reader, password, ladle.home), *rest, *args, name=name)
        assert SECRET_START not in result.stdout + result.stderr
        return result

    run(SECRET + "-wrong").failed(reader.user)
    assert run(SECRET + "-wrong", "--verbose", name="sqoop").status == 1
    assert ladle.target.surroundings() == {}
    run(SECRET, "--verbose", name="sqoop").succeeded()
    assert ladle.target.ids() == [1, 2, 3]


@on("postgres")
@pytest.mark.parametrize(
    "args",
    [
        ["--connect", "jdbc:nosuch://{address}/db?password={secret}"],
        ["--connect", "postgresql://user:{secret}@{address}x/db"],
        ["--connect", "{url}", "--pasword={secret}"],
        ["--connect", "{url}", "--pasword", "{secret}"],
        ["--connect", "{url}", "-D", "db.password={secret}"],
    ],
)
def test_mistake_near_a_password_does_not_show_it(ladle, db, rest, args):
    fields = {"address": f"{HOST}:{db.server.port}", "url": db.url, "secret": SECRET_START}
    assert SECRET_START not in ladle.run("import", *rest, *(arg.format(**fields) for arg in args)).failed()


@on("postgres")
@pytest.mark.parametrize("saved", ["{}\n", "{}\r\n", "\ufeff{}"])
def test_password_file_works_as_editors_save_it(ladle, reader, rest, saved):
    ladle.run("import", *login_args("file", reader, saved.format(SECRET), ladle.home), *rest).succeeded()


@on_servers
def test_prompt_reads_the_password_without_echo(ladle, reader, rest):
    terminal = ladle.start_on_terminal("import", "--connect", reader.url, "--username", reader.user, "-P", *rest)
    terminal.wait_for("Enter password: ")
    assert not terminal.echoes
    terminal.type(SECRET + "\n")
    assert terminal.wait() == 0, terminal.screen
    assert SECRET_START not in terminal.screen
    assert terminal.echoes
    assert ladle.target.ids() == [1, 2, 3]


@on("postgres")
def test_interrupting_the_prompt_turns_echo_back_on(ladle, db, rest):
    terminal = ladle.start_on_terminal("import", "--connect", db.url, "--username", db.user, "-P", *rest)
    terminal.wait_for("Enter password: ")
    terminal.type("\x03")
    assert terminal.wait() != 0
    assert terminal.echoes


@on_servers
def test_localhost_means_tcp(ladle, db):
    assert ladle.load(replace(db, via_host="localhost"), "--table", "items").ids() == [1, 2, 3]


@pytest.mark.parametrize(
    ("dialect", "parameters"),
    [
        ("postgres", "ApplicationName=nightly&currentSchema=public&connectTimeout=10&tcpKeepAlive=true"),
        ("mysql", "useUnicode=true&characterEncoding=UTF-8&autoReconnect=true&serverTimezone=UTC&useCursorFetch=true"),
    ],
)
def test_usual_jdbc_parameters_are_accepted(ladle, db, parameters):
    assert ladle.load(replace(db, parameters=parameters), "--table", "items").ids() == [1, 2, 3]


@on("sqlite")
def test_sqlite_url_needs_no_jdbc_prefix_and_may_be_relative(ladle, db, rest):
    db.path.rename(ladle.home / "shop.db")
    ladle.run("import", "--connect", "sqlite:shop.db", *rest).succeeded()
    assert ladle.target.ids() == [1, 2, 3]


@on("sqlite")
def test_missing_sqlite_file_is_named_and_not_created(ladle, db, rest):
    db.path.unlink()
    ladle.attempt(db, "--table", "items").failed(str(db.path))
    assert not db.path.exists()


@on_servers
def test_unreachable_host_is_named(ladle, db):
    # Bound but not listening, so the port refuses connections and nobody else can take it.
    with socket.socket() as reserved:
        reserved.bind((HOST, 0))
        port = reserved.getsockname()[1]
        ladle.attempt(replace(db, via_port=port), "--table", "items").failed(HOST, str(port))
    assert ladle.target.surroundings() == {}


@on_servers
def test_unknown_database_is_named(ladle, db):
    ladle.attempt(replace(db, name="nowhere"), "--table", "items").failed("nowhere")


# An address of this machine that the server's certificate does not name.
OTHER_HOST = "127.0.0.2"
TLS_MODES = [
    ("postgres", "", HOST, "encrypted"),
    ("postgres", "sslmode=disable", HOST, "plain"),
    ("postgres", "sslmode=require", HOST, "encrypted"),
    ("postgres", "sslmode=verify-ca&sslrootcert={ca}", OTHER_HOST, "encrypted"),
    ("postgres", "sslmode=verify-ca&sslrootcert={other_ca}", HOST, "refused"),
    ("postgres", "sslmode=verify-full&sslrootcert={ca}", HOST, "encrypted"),
    ("postgres", "sslmode=verify-full&sslrootcert={ca}", OTHER_HOST, "refused"),
    ("postgres", "ssl=true&sslrootcert={ca}", HOST, "encrypted"),
    ("postgres", "ssl=true&sslrootcert={other_ca}", HOST, "refused"),
    ("mysql", "", HOST, "encrypted"),
    ("mysql", "useSSL=false&allowPublicKeyRetrieval=true", HOST, "plain"),
    ("mysql", "sslMode=DISABLED&allowPublicKeyRetrieval=true", HOST, "plain"),
    ("mysql", "sslMode=REQUIRED", HOST, "encrypted"),
    ("mysql", "useSSL=true&requireSSL=false", HOST, "encrypted"),
    ("mysql", "useSSL=true&requireSSL=true&verifyServerCertificate=false", HOST, "encrypted"),
    ("mysql", "sslMode=VERIFY_CA&serverSslCert={ca}", HOST, "encrypted"),
    ("mysql", "sslMode=VERIFY_CA&serverSslCert={other_ca}", HOST, "refused"),
    ("mysql", "sslMode=VERIFY_IDENTITY&serverSslCert={ca}", HOST, "encrypted"),
    ("mysql", "sslMode=VERIFY_IDENTITY&serverSslCert={ca}", OTHER_HOST, "refused"),
    ("mysql", "useSSL=true&verifyServerCertificate=true&serverSslCert={other_ca}", HOST, "refused"),
]


@pytest.mark.parametrize(("dialect", "parameters", "host", "outcome"), TLS_MODES)
def test_tls_is_as_the_url_asks(ladle, reader, parameters, host, outcome):
    parameters = parameters.format(ca=reader.server.certificates.ca, other_ca=issue_certificates(ladle.home).ca)
    if reader.dialect == "mysql" and major_version("mysql") < 8 and "Cert=" in parameters:
        ladle.attempt(replace(reader, parameters=parameters), "--table", "items").failed("add tlsVersions=TLSv1.1")
        parameters += "&tlsVersions=TLSv1.1"
    with Proxy(replace(reader, parameters=parameters), host=host) as proxy:
        result = ladle.attempt(proxy.db, "--table", "items")
    if outcome == "refused":
        result.failed("certificate")
    else:
        result.succeeded()
    assert (b"filler" in proxy.replies) == (outcome == "plain")


def without_tls_capability(greeting):
    # After the version's final NUL come the connection id, eight bytes of salt, a filler and the flags.
    high_flags = greeting.index(0, 5) + 15
    return greeting[:high_flags] + bytes([greeting[high_flags] & ~0x08]) + greeting[high_flags + 1 :]


@on("mysql")
def test_server_without_tls_is_refused_only_when_tls_is_required(ladle, db):
    with Proxy(db, edit_greeting=without_tls_capability) as proxy:
        ladle.attempt(replace(proxy.db, parameters="sslMode=REQUIRED"), "--table", "items").failed()
        assert b"filler" not in proxy.replies
        ladle.load(replace(proxy.db, parameters="allowPublicKeyRetrieval=true"), "--table", "items")
        assert b"filler" in proxy.replies
