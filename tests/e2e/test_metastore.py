"""`sqoop metastore`, and that its shared jobs keep the promises of local ones."""

import os
import shutil
import signal
import urllib.error
import urllib.request

import pytest

from rig.certificates import issue_certificates
from rig.jvm import write_site
from rig.server import HOST, free_port
from tests.e2e.support import CASES
from tests.e2e.support.dialects import at_row, end_sessions, on, stuck_sessions
from tests.e2e.support.gate import held_at_row
from tests.e2e.support.increments import (
    BY_ID,
    BY_TIME,
    EVENTS,
    RECORD_PASSWORD,
    AsJob,
    event_ids,
    make_events,
    new_event,
    store_args,
)
from tests.e2e.support.metastore import Metastore
from tests.e2e.support.program import wait_until
from tests.e2e.test_jobs import history, kill_at_each_step

on_sqlite = on("sqlite")


@pytest.fixture
def metastore(ladle):
    return Metastore(ladle).start()


@on_sqlite
def test_job_is_shared_through_the_site_and_outlives_the_server(ladle, db, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=metastore.args)
    runs.run()
    assert ladle.run("job", "--list").succeeded().stdout == "Available jobs:\n"
    metastore.shut_down()
    ladle.run("job", *metastore.args, "--list").failed("No answer", "sqoop metastore")
    assert "No metastore is running" in ladle.run("metastore", "--shutdown").succeeded().stderr
    metastore.start()

    autoconnect = {"url": metastore.url, "username": "SA", "password": metastore.token}
    write_site(
        ladle.home / "conf" / "sqoop-site.xml",
        {f"sqoop.metastore.client.autoconnect.{k}": v for k, v in autoconnect.items()},
    )
    ladle.environment |= {"LADLE_HOME": str(ladle.home / "colleague"), "SQOOP_CONF_DIR": str(ladle.home / "conf")}
    db.run(new_event(db))
    ladle.run("job", "--exec", "nightly").succeeded()
    assert ladle.target.ids() == [1, 2, 3, 4]
    assert history(ladle.run("job", "--history", "nightly")) == [("succeeded", "3", "3"), ("succeeded", "1", "4")]
    for name in ("nightly", "a b&c=d+é%20"):
        ladle.run("job", "--create", name, "--", "list-tables", *db.connect_args())
    ladle.run("job", "--delete", "nightly").succeeded()
    assert ladle.run("job", "--list").stdout == "Available jobs:\n  a b&c=d+é%20\n"
    assert not (ladle.home / "colleague").exists()


@on("postgres")
def test_one_run_at_a_time_and_the_hold_dies_with_it(ladle, db, sql, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=metastore.args)
    running = runs.start(*at_row(3, sql.never_ends))
    wait_until(lambda: stuck_sessions(db), "the query is stuck")
    for operation, refusal in (("--exec", "already running"), ("--delete", "is running")):
        ladle.run("job", *metastore.args, operation, "nightly").failed(refusal)
    running.signal(signal.SIGKILL)
    runs.run()
    assert history(runs.job("--history", "nightly")) == [("killed", "-", "-"), ("succeeded", "3", "3")]


@on("postgres")
def test_run_that_lost_its_hold_publishes_nothing(ladle, db, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=metastore.args)
    with held_at_row(db, 3, runs.start) as running:
        metastore.running.signal(signal.SIGKILL)
        metastore.start()
    result = running.wait()
    assert (result.status, "no longer holds job nightly" in result.stderr) == (1, True)
    assert not ladle.target.path.exists()
    runs.run()
    assert ladle.target.ids() == [1, 2, 3]


@on("postgres")
def test_shutdown_during_a_run_is_clean_and_the_run_reports_once_the_metastore_is_back(ladle, db, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, store=metastore.args)
    with held_at_row(db, 3, runs.start) as running:
        metastore.shut_down()
    wait_until(ladle.target.path.exists, "the rows are published")
    metastore.start()
    running.wait().succeeded()
    assert history(runs.job("--history", "nightly")) == [("succeeded", "3", "-")]


@on("postgres")
def test_run_that_lost_its_connection_to_a_shared_store_still_says_how_it_ended(ladle, db, new_database):
    make_events(db, 3)
    with new_database("postgres") as store:
        runs = AsJob(ladle, db, *EVENTS, store=store_args(store))
        with held_at_row(db, 3, runs.start) as running:
            end_sessions(store)
        running.wait().succeeded()
        assert history(runs.job("--history", "nightly")) == [("succeeded", "3", "-")]


@on("postgres")
def test_killed_run_stays_killed_when_the_metastore_is_restarted(ladle, db, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, store=metastore.args)
    with held_at_row(db, 3, runs.start) as running:
        running.signal(signal.SIGKILL)
    wait_until(lambda: b'"killed"' in metastore.get("jobs"), "the metastore notices")
    metastore.shut_down()
    assert b'"killed"' in metastore.start().get("jobs")


@on("mysql")
def test_jobs_that_start_together_all_get_into_a_shared_store(ladle, db):
    names = [f"job{number}" for number in range(16)]
    for name in names:
        ladle.run("job", *store_args(db), "--create", name, "--", "eval", "--connect", "sqlite:x", "-e", "SELECT 1")
    (ladle.home / "x").touch()
    for running in [ladle.start("job", *store_args(db), "--exec", name) for name in names]:
        running.wait().succeeded()
    assert db.query("SELECT COUNT(*) FROM ladle_runs WHERE outcome = 'succeeded'") == [("16",)]


@pytest.mark.exhaustive
@on_sqlite
def test_kill_at_any_step_neither_repeats_nor_skips(ladle, db, metastore):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=metastore.args)
    runs.run()

    def recover():
        runs.run()
        assert ladle.target.ids() == event_ids(db)

    kill_at_each_step(ladle, db, runs, recover)


@pytest.mark.exhaustive
@on("postgres")
def test_position_that_remembers_the_most_rows_is_saved(ladle, db, metastore):
    make_events(db)
    db.run(
        "INSERT INTO events (label, changed) SELECT 'tie', date_trunc('second', now()) FROM generate_series(1, 99000)"
    )
    runs = AsJob(ladle, db, *EVENTS, *BY_TIME, "--append", "-m", 1, store=metastore.args)
    runs.run()
    assert len(metastore.get("job?name=nightly")) > 1_000_000
    runs.run()
    assert len(ladle.target.ids()) == 99000


@on("postgres")
def test_recorded_password_is_neither_stored_nor_sent_in_the_clear(ladle, db, metastore):
    make_events(db)
    ladle.run(
        "job", RECORD_PASSWORD, *metastore.args, "--create", "j", "--", "list-tables", *db.connect_args()
    ).succeeded()
    assert ladle.run("job", *metastore.args, "--exec", "j").succeeded().stdout == "events\n"
    stored = b"".join(file.read_bytes() for file in (ladle.home / ".ladle").iterdir())
    assert db.url.encode() in stored
    assert db.password.encode() not in stored + metastore.get("job?name=j")

    metastore.shut_down()
    (ladle.home / ".ladle" / "server.token").unlink()
    metastore.start()
    result = ladle.run("job", *metastore.args, "--exec", "j", "--", "--password", db.password).succeeded()
    assert (result.stdout, "saved under another token" in result.stderr) == ("events\n", True)


def test_client_without_the_token_gets_nothing(ladle, metastore):
    with pytest.raises(urllib.error.HTTPError, match="401") as refusal:
        urllib.request.urlopen(f"http://{HOST}:{metastore.port}/sqoop/v1/metastore/jobs")
    refusal.value.close()
    ladle.run("job", *metastore.args, "--meta-password", "guess", "--list").failed("refuses the password")
    ladle.environment["LADLE_HOME"] = str(ladle.home / "stranger")
    ladle.run("job", *metastore.args, "--list").failed("demands a token")


def test_tls_is_used_for_hsqls_and_needed_beyond_loopback(ladle):
    port = f"-Dsqoop.metastore.server.port={free_port()}"
    ladle.run("metastore", port, "-Dladle.server.address=0.0.0.0").failed("TLS")
    certificates = issue_certificates(ladle.home)
    (ladle.home / "both.pem").write_text(certificates.certificate.read_text() + certificates.key.read_text())
    tls = "-Dorg.apache.sqoop.security.tls"
    metastore = Metastore(ladle).start(f"{tls}.enabled=true", f"{tls}.keystore={ladle.home}/both.pem")
    listing = ["--meta-connect", f"jdbc:hsqldb:hsqls://{HOST}:{metastore.port}/sqoop", "--list"]
    ladle.run("job", *listing).failed("certificate")
    ladle.run("job", f"-Djavax.net.ssl.trustStore={certificates.ca}", *listing).succeeded()


def test_first_start_takes_over_the_jobs_of_sqoops_metastore_once_that_has_stopped(ladle):
    shutil.copy(CASES / "sqoop-metastore" / "metastore.db.script", ladle.home / "shared.db.script")
    (ladle.home / "shared.db.lck").touch()
    location = f"-Dsqoop.metastore.server.location={ladle.home}/shared.db"
    ladle.run("metastore", location, f"-Dsqoop.metastore.server.port={free_port()}").failed("still using")
    os.utime(ladle.home / "shared.db.lck", (0, 0))

    metastore = Metastore(ladle).start(location)
    shown = ladle.run("job", *metastore.args, "--show", "orders-hourly").succeeded().stdout
    assert {"incremental.last.value = 81234", "db.password = ********"} <= set(shown.splitlines())
    ladle.run("job", *metastore.args, "--delete", "totals-back").succeeded()
    metastore.shut_down()
    metastore.start(location)
    assert ladle.run("job", *metastore.args, "--list").stdout.split()[2:] == ["customers-nightly", "orders-hourly"]
