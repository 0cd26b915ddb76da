import os
import re
import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from rig import SqliteDatabase
from rig.kdc import Kdc
from rig.server import HOST
from tests.e2e.support.program import BIN, PATIENCE_SECONDS
from tests.package.installed import BUILD_PREFIX, Installed, install

GLIBC = {"ld-linux-x86-64", "libc", "libdl", "libm", "libpthread", "libresolv", "librt", "libutil"}


def output_of(*command, **how):
    return subprocess.run(command, check=True, capture_output=True, text=True, **how)


@pytest.fixture(scope="module")
def binaries(tarball):
    files = [path for path in (tarball / "lib" / "ladle").rglob("*") if ".so" in path.name]
    assert len(files) > 100
    return [tarball / "lib" / "ladle" / "bin" / "ladle", *files]


def test_demo_runs(installed):
    shown = installed.run("ladle", "demo").succeeded().stdout
    assert "Equal: 10,000 rows" in shown
    assert (installed.folder / "ladle-demo" / "orders-parquet" / "_SUCCESS").exists()


def test_mysql_login_by_caching_sha2_password_works_over_tls(installed, new_database, mysql):
    with new_database("mysql") as db:
        assert db.query("SELECT plugin FROM mysql.user WHERE user = SUBSTRING_INDEX(USER(), '@', 1)") == [
            ("caching_sha2_password",)
        ]
        db.run("FLUSH PRIVILEGES")  # Empties the server's cache, so that the whole exchange is needed.
        shutil.copy(mysql.certificates.ca, installed.folder / "ca.pem")
        secure = replace(db, parameters="sslMode=VERIFY_IDENTITY&sslCa=ca.pem")
        result = installed.run("sqoop-eval", *secure.connect_args(), "-e", "SHOW STATUS LIKE 'Ssl_version'")
        assert "TLSv1" in result.succeeded().stdout


def test_kerberos_plug_in_of_sasl_is_found(tarball, tmp_path):
    """Only as far as the ticket's arrival, which needs the plug-in. The Hadoop suite logs in to a real Hive."""
    db = SqliteDatabase(tmp_path / "shop.db")
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY)")
    with Kdc() as kdc, socket.create_server((HOST, 0)) as hive, ThreadPoolExecutor() as pool:
        kdc.keytab("hive/localhost")
        keytab, config = shutil.copy(kdc.keytab("etl"), tmp_path), shutil.copy(kdc.config, tmp_path)
        url = f"jdbc:hive2://{HOST}:{hive.getsockname()[1]}/default;principal=hive/localhost@{kdc.realm}"
        login = ["--hs2-url", url, "--hs2-user", "etl", "--hs2-keytab", keytab]
        command = ["ladle", "create-hive-table", *db.connect_args(), "--table", "t", *login]
        pool.submit(Installed(tarball, tmp_path).run, *command, wrapper=[f"KRB5_CONFIG={config}"])
        hive.settimeout(PATIENCE_SECONDS)
        with hive.accept()[0] as client, hive:
            assert client.recv(11, socket.MSG_WAITALL) == b"\1\0\0\0\6GSSAPI"


def test_time_zones_come_with_the_program(installed):
    db = SqliteDatabase(installed.folder / "times.db")
    db.run("CREATE TABLE t (at DATETIME); INSERT INTO t VALUES ('2025-07-01 12:00:00')")
    table = [*db.connect_args(), "--table", "t", "-m", "1", "--time-zone", "America/Sao_Paulo"]
    installed.run("sqoop", "import", *table, "--as-avrodatafile", "--target-dir", "avro").succeeded()
    assert "2025-07-01 15:00:00" in installed.run("ladle", "cat", "avro").succeeded().stdout
    # ORC's library reads the zones for itself.
    installed.run("ladle", "import", *table, "--as-orcfile", "--target-dir", "orc").succeeded()
    assert "2025-07-01 12:00:00" in installed.run("ladle", "cat", "orc").succeeded().stdout


def test_every_name_and_file_of_the_build_is_installed(installed):
    names = {"ladle"} | {path.name for path in BIN.iterdir() if path.is_symlink()}
    assert {path.name for path in (installed.prefix / "bin").iterdir()} == names
    assert installed.run("sqoop-version").succeeded().stdout.startswith("Sqoop 1.4.7\n")
    for built in (BIN.parent / "share").rglob("*"):
        assert (installed.prefix / "lib" / "ladle" / built.relative_to(BIN.parent)).exists()


def test_no_symbol_is_newer_than_glibc_2_17(binaries):
    listing = output_of(BUILD_PREFIX / "bin" / "x86_64-conda-linux-gnu-readelf", "--version-info", *binaries).stdout
    versions = set(re.findall(r"Name: GLIBC_(\S+)", listing))
    assert max(tuple(map(int, version.split("."))) for version in versions) == (2, 17)


def test_demo_runs_on_glibc_2_17_itself(tarball, tmp_path):
    old = tmp_path / "glibc"
    shutil.copytree(BUILD_PREFIX / "x86_64-conda-linux-gnu" / "sysroot" / "lib64", old, symlinks=True, ignore=not_glibc)
    program = Installed(tarball / "lib" / "ladle", tmp_path)
    shown = program.run("ladle", "demo", wrapper=[old / "ld-2.17.so", "--inhibit-cache", "--library-path", old])
    assert "Equal: 10,000 rows" in shown.succeeded().stdout


def not_glibc(_, names):
    return [name for name in names if not name.startswith("ld-") and re.split(r"[-.]", name)[0] not in GLIBC]


def test_only_glibc_is_taken_from_the_machine(binaries):
    listing = output_of(BUILD_PREFIX / "bin" / "x86_64-conda-linux-gnu-readelf", "--dynamic", *binaries).stdout
    lacking = set(re.findall(r"Shared library: \[(.*)\]", listing)) - {path.name for path in binaries}
    assert {"libc"} <= {name.split(".")[0] for name in lacking} <= GLIBC


def test_no_binary_names_the_build_environment(binaries):
    assert [path.name for path in binaries if os.fsencode(BUILD_PREFIX) in path.read_bytes()] == []


def test_licences_of_the_libraries_are_listed(tarball):
    listed = (tarball / "lib" / "ladle" / "share" / "licenses" / "index.txt").read_text()
    for package in ("libarrow", "mariadb-connector-c", "openssl", "tzdata"):
        assert re.search(rf"^{package} \d\S*: \w", listed, re.MULTILINE)


def test_man_page_has_every_option_of_import(prefix):
    page = (prefix / "share" / "man" / "man1" / "ladle.1").read_text()
    options = re.findall(r"^  (?:-\w, )?(--[\w-]+)", output_of(prefix / "bin" / "ladle", "help", "import").stdout, re.M)
    assert len(options) > 50
    assert [option for option in options if option.replace("-", r"\-") not in page] == []


@pytest.mark.parametrize(
    ("shell", "script"),
    [
        (
            "bash",
            ". bash-completion/completions/sqoop; COMP_WORDS=(sqoop impo); COMP_CWORD=1; _ladle; echo ${COMPREPLY[0]}",
        ),
        (
            "zsh",
            "fpath=($PWD/zsh/site-functions); autoload _ladle; compadd() { print -l ${(M)@:#import} };"
            "words=(ladle impo); CURRENT=2; _ladle",
        ),
    ],
)
def test_completion_works_from_where_the_shell_looks(prefix, shell, script):
    assert output_of(shell, "-c", script, cwd=prefix / "share").stdout == "import\n"


def test_installing_again_replaces_the_old_files(prefix):
    stale = prefix / "lib" / "ladle" / "lib" / "libstale.so"
    stale.touch()
    install(prefix).check_returncode()
    assert not stale.exists()
    assert [path.name for path in (prefix / "lib").iterdir()] == ["ladle"]
    assert output_of(prefix / "bin" / "ladle", "version").stdout.startswith("Ladle ")


def test_installing_leaves_the_real_sqoop_alone(tmp_path):
    sqoop = tmp_path / "bin" / "sqoop"
    sqoop.parent.mkdir()
    sqoop.write_text("Apache's")
    refused = install(tmp_path)
    assert refused.returncode == 1
    assert f"{sqoop} is not a link to Ladle" in refused.stderr
    assert set(tmp_path.rglob("*")) == {sqoop.parent, sqoop}
    assert sqoop.read_text() == "Apache's"
