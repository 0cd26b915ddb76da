"""Finding Java and the driver, keeping the password, and how the JVM ends."""

import os
import pwd
import shutil
import signal
from pathlib import Path

import pytest

from rig.jdbc import jars_of
from tests.e2e.support.dialects import make_items, on, start_stuck_import, stuck_sessions
from tests.e2e.support.program import wait_until

EMBEDDED = ["--connect", "jdbc:h2:mem:one", "-e", "SELECT 'found'"]


def java_children(running):
    listings = Path(f"/proc/{running.process.pid}/task").glob("*/children")
    return [int(pid) for listing in listings for pid in listing.read_text().split()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.mark.parametrize("place", ["libjars", "sqoop", "ladle", "default", "hadoop"])
def test_driver_is_found_in_each_place(ladle, place):
    folder = ladle.home / {"sqoop": "s/lib", "ladle": "l/drivers", "default": ".ladle/drivers"}.get(place, "jars")
    folder.mkdir(parents=True)
    jar = shutil.copy(*jars_of("h2-"), folder)
    ladle.environment |= {
        "sqoop": {"SQOOP_HOME": str(folder.parent)},
        "ladle": {"LADLE_HOME": str(folder.parent)},
        "hadoop": {"HADOOP_CLASSPATH": f"{folder}/*"},
    }.get(place, {})
    generic = ["-libjars", f"file://{jar}"] if place == "libjars" else []
    assert "| found" in ladle.run("eval", *generic, *EMBEDDED).succeeded().stdout


def test_drivers_are_looked_for_in_the_accounts_home_without_the_variable(ladle):
    del ladle.environment["HOME"]
    ladle.environment["HADOOP_CLASSPATH"] = ":".join(jars_of("h2-"))
    log = ladle.run("eval", *EMBEDDED, "--verbose").succeeded().stderr
    assert f":{pwd.getpwuid(os.getuid()).pw_dir}/.ladle/drivers/*:" in log


def test_missing_driver_or_java_says_what_to_put_where(ladle):
    oracle = ["list-tables", "--connect", "jdbc:oracle:thin:scott/t1ger-pw@127.0.0.1:1:orcl"]
    assert "t1ger" not in ladle.run(*oracle).failed("ojdbc8.jar", "$LADLE_HOME/drivers", "-libjars")
    ladle.run("eval", *EMBEDDED, "--driver", "no.Such").failed("no.Such", "$SQOOP_HOME/lib")
    ladle.run("eval", "-libjars", "absent.jar", *EMBEDDED).failed("absent.jar")
    ladle.environment |= {"JAVA_HOME": "", "PATH": str(ladle.home)}
    ladle.run(*oracle).failed("Java 8", "JAVA_HOME")


def test_jvm_that_cannot_start_is_quoted(ladle):
    ladle.environment["LADLE_JAVA_OPTIONS"] = "-Xmx1potato"
    ladle.run("eval", *EMBEDDED).failed("Java process", "-Xmx1potato")


@on("postgres")
def test_driver_option_alone_stays_native(ladle, db):
    ladle.environment |= {"JAVA_HOME": "", "PATH": str(ladle.home)}
    ladle.run("list-tables", *db.connect_args()[:6], "--driver", "org.postgresql.Driver").succeeded()


def test_parameter_file_reaches_the_driver_and_an_embedded_database_keeps_its_commit(ladle):
    ladle.environment["HADOOP_CLASSPATH"] = ":".join(jars_of("hsqldb"))
    (ladle.home / "params").write_text("sql.syntax_ora=true\n")
    login = ["--connect", "jdbc:hsqldb:file:db", "--username", "SA", "--connection-param-file", "params"]
    ladle.run("eval", *login, "-e", "CREATE TABLE kept AS (SELECT 'yes' AS v FROM DUAL) WITH DATA").succeeded()
    assert "| yes" in ladle.run("eval", *login, "-e", "SELECT v FROM kept").succeeded().stdout


@on("postgres")
def test_one_jvm_serves_all_connections_without_the_password_and_dies_with_us(ladle, db, tmp_path):
    make_items(db, 2000)
    ladle.environment["NIGHTLY_PW"] = db.password
    running = start_stuck_import(ladle, db, 1500, "-m", 3, "--snapshot", "none")
    (java,) = java_children(running)
    for file in ("cmdline", "environ"):
        assert db.password.encode() not in Path(f"/proc/{java}/{file}").read_bytes()
    assert list(tmp_path.glob("ladle-jdbc-*")) == []
    running.signal(signal.SIGKILL)
    wait_until(lambda: not is_alive(java), "the JVM ends")


@on("postgres")
def test_crash_of_the_jvm_fails_the_import_and_leaves_nothing(ladle, db):
    make_items(db, 2000)
    running = start_stuck_import(ladle, db, 1500, "-m", 1)
    os.kill(*java_children(running), signal.SIGKILL)
    running.wait().failed("Java process", "ended")
    assert ladle.target.surroundings() == {}


def test_ctrl_c_cancels_the_statement_on_the_server(ladle, db):
    make_items(db, 10)
    running = start_stuck_import(ladle, db, 5, "-m", 1)
    os.killpg(running.process.pid, signal.SIGINT)
    running.wait().failed("Cancelled")
    wait_until(lambda: not stuck_sessions(db), "the statement ends")
    assert ladle.target.surroundings() == {}


@on("postgres")
def test_large_rows_stream_through_a_small_heap(ladle, db):
    db.run("CREATE VIEW wide AS SELECT g, repeat('x', 1000000) AS v FROM generate_series(1, 150) g")
    ladle.environment["LADLE_JAVA_OPTIONS"] += " -Xmx96m"
    assert sum(part.stat().st_size for part in ladle.load(db, "--table", "wide", "-m", 1).parts) > 150_000_000


def test_check_says_what_a_command_needs_and_how_it_differs(ladle):
    url = "jdbc:sqlserver://127.0.0.1:1;database=d;password={a;hidden}"
    result = ladle.run("check", "import", "--connect", url, "--table", "t", "--", "--table-hints", "NOLOCK")
    assert result.succeeded().stdout.startswith("The command is valid.\n")
    assert all(part in result.stdout for part in ("mssql-jdbc.jar", "--snapshot none"))
    assert not any(part in result.stdout for part in ("hidden", "table-hints"))


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("oracle:thin:scott/hidden@127.0.0.1:1:x", "oracle:thin:scott/@127.0.0.1:1:x"),
        ("sqlserver://127.0.0.1:1;password={a;?hidden};x=1", "sqlserver://127.0.0.1:1;x=1"),
        ("db2://127.0.0.1:1/d:password=hidden;user=u;", "db2://127.0.0.1:1/d:user=u;"),
        ("teradata://127.0.0.1/USER=u,PASSWORD=hidden,TMODE=ANSI", "teradata://127.0.0.1/USER=u,TMODE=ANSI"),
    ],
)
def test_saved_job_keeps_no_password_of_a_vendors_url(ladle, url, kept):
    ladle.run("job", "--create", "j", "--", "import", "--connect", f"jdbc:{url}", "--table", "t").succeeded()
    assert f"= jdbc:{kept}\n" in ladle.run("job", "--show", "j").succeeded().stdout
    assert b"hidden" not in (ladle.home / ".ladle" / "store.db").read_bytes()
