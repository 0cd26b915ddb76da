"""Imports to a real broker, read back with Kafka's own Java consumer."""

import base64
import itertools
import json
import signal
import subprocess
import uuid
from decimal import Decimal

import pytest

from rig import jvm
from rig.kafka import GUEST, MODULES, Kafka
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, USER, free_port
from tests.clients.page import watching
from tests.e2e.support.increments import BY_ID, EVENTS, RECORD_PASSWORD, event_ids, make_events, new_event
from tests.e2e.support.program import BIN, wait_until
from tests.e2e.support.server import Server, rows_of

on_sqlite = pytest.mark.parametrize("dialect", ["sqlite"])
on_postgres = pytest.mark.parametrize("dialect", ["postgres"])
# One message at a time, each after a pause.
SLOWLY = ["-Dkafka.queue.buffering.max.messages=1", "-Dkafka.linger.ms=100"]


@pytest.fixture(scope="module")
def kafka():
    with Kdc() as kdc, Kafka(kdc=kdc) as server:
        yield server


class Topic:
    def __init__(self, kafka, ladle, db):
        self.kafka, self.ladle, self.db = kafka, ladle, db
        self.name = f"t-{uuid.uuid4().hex[:12]}"

    def args(self, *args, listener="open"):
        properties = [arg for arg in args if str(arg).startswith("-D")]
        target = ["--kafka-topic", self.name, "--kafka-brokers", self.kafka.addresses[listener]]
        return ["import", *properties, *self.db.connect_args(), *target, *(a for a in args if a not in properties)]

    def send(self, *args, listener="open", **how):
        return self.ladle.run(*self.args(*args, listener=listener), **how)

    def messages(self):
        """The committed ones, once no transaction is open."""
        wait_until(lambda: not self.kafka.has_open_transaction(self.name), "the topic's transactions have ended")
        return self.kafka.read(self.name)

    def values(self):
        return [message.value.decode() for message in self.messages()]

    def ids(self):
        return sorted(int(value.split(",")[0]) for value in self.values())

    def uncommitted(self):
        return self.kafka.read(self.name, "read_uncommitted")


@pytest.fixture
def topic(kafka, ladle, db):
    return Topic(kafka, ladle, db)


def fill(db, rows):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(100))")
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    db.run(f"INSERT INTO t {numbers} SELECT i, 'value ' || i FROM n")


def test_each_row_is_the_line_that_a_file_would_hold(topic, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, name VARCHAR(40), price DECIMAL(10,2), day DATE)")
    db.run("INSERT INTO t VALUES (1, 'żółw', 1.5, '2024-02-03'), (2, 'a,\"b\"\nc', NULL, NULL)")
    db.run("INSERT INTO t VALUES (3, 'null', 0, NULL)")
    result = topic.send("--table", "t", "-m", 1)
    assert result.summary.startswith(f"Imported 3 rows to the Kafka topic {topic.name} (")
    assert "file" not in result.summary
    assert topic.values() == ["1,żółw,1.50,2024-02-03", '2,"a,""b""\nc",null,null', '3,"null",0.00,null']
    assert {message.key for message in topic.messages()} == {None}


@on_sqlite
def test_text_options_apply_and_an_empty_message_is_no_tombstone(topic, db):
    db.run("CREATE TABLE t (a TEXT, b TEXT); INSERT INTO t VALUES ('', 'x|y'), (NULL, 'z')")
    options = ["--fields-terminated-by", "|", "--escaped-by", "\\", "--null-string", "NIL"]
    topic.send("--table", "t", "-m", 1, *options, name="sqoop").succeeded()
    topic.send("--query", "SELECT a FROM t WHERE a = '' AND $CONDITIONS", "-m", 1).succeeded()
    assert topic.values() == ["|x\\|y", "NIL|z", ""]


@on_postgres
def test_json_keeps_every_value(topic, db):
    db.run(r"""
        CREATE TABLE t (id int8, "say ""hi" text, ok bool, n numeric, r float8, b bytea, d date, t time, ts timestamp,
                        tz timestamptz);
        INSERT INTO t VALUES
          (9223372036854775807, E'a"\\\n\t\x01😀', true, 12345678901234567890.000000000000000000001, 1e300,
           '\x00ff10fe', '2024-02-03', '04:05:06.5', '2024-02-03 04:05:06', '2024-02-03 04:05:06.000007+02'),
          (-1, '', false, 'NaN', '-Infinity', '', 'infinity', NULL, '0044-03-15 12:00 BC', '-infinity'),
          (NULL, NULL, NULL, -0.5, 0, NULL, NULL, NULL, NULL, NULL)""")
    topic.send("--table", "t", "-m", 1, "--kafka-format", "json", "--time-zone", "Asia/Tokyo").succeeded()
    rows = [json.loads(value, parse_float=Decimal, parse_constant=pytest.fail) for value in topic.values()]
    assert list(rows[0]) == ["id", 'say "hi', "ok", "n", "r", "b", "d", "t", "ts", "tz"]
    assert [list(row.values()) for row in rows] == [
        [
            *(2**63 - 1, 'a"\\\n\t\x01😀', True, Decimal("12345678901234567890.000000000000000000001")),
            *(Decimal("1e300"), base64.b64encode(b"\x00\xff\x10\xfe").decode(), "2024-02-03", "04:05:06.5"),
            *("2024-02-03T04:05:06", "2024-02-03T02:05:06.000007Z"),
        ],
        [-1, "", False, "NaN", "-Infinity", "", "infinity", None, "0044-03-15 12:00:00.0 BC", "-infinity"],
        [None, None, None, Decimal("-0.5"), 0, None, None, None, None, None],
    ]


@on_postgres
@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_parallel_import_delivers_each_row_once(topic, db, kafka, codec):
    fill(db, 120_000)
    kafka.create(topic.name, 3)
    short_queue = "-Dkafka.queue.buffering.max.messages=5000"
    topic.send("--table", "t", "-m", 3, "--compression-codec", codec, short_queue).succeeded()
    assert sorted(topic.values()) == sorted(f"{i},value {i}" for i in range(1, 120_001))


@on_sqlite
def test_keys_go_to_the_partitions_that_java_would_choose(topic, db, kafka):
    fill(db, 20)
    kafka.create(topic.name, 5, "cleanup.policy=compact")
    topic.send("--table", "t").failed("A compacted topic needs --kafka-key")
    topic.send("--table", "t", "--kafka-key", "v").succeeded()
    assert sorted(message.key for message in topic.messages()) == sorted(b"value %d" % i for i in range(1, 21))
    for message in topic.messages():
        assert kafka.request("partition", message.key.decode(), 5) == [[b"%d" % message.partition]]


@on_sqlite
def test_key_of_several_columns_is_a_line_and_a_null_key_is_none(topic, db):
    db.run("CREATE TABLE t (a TEXT, b TEXT); INSERT INTO t VALUES ('x,y', 'z'), ('x', 'y,z'), (NULL, 'n')")
    topic.send("--table", "t", "-m", 1, "--kafka-key", "a,b").succeeded()
    topic.send("--table", "t", "-m", 1, "--kafka-key", "a").succeeded()
    assert [message.key for message in topic.messages()] == [b'"x,y",z', b'x,"y,z"', b"null,n", b"x,y", b"x", None]
    topic.send("--table", "t", "--kafka-key", "c").failed("--kafka-key names 'c'")


@on_sqlite
def test_row_over_the_topics_limit_stops_the_job_before_any_is_sent(topic, db, kafka, ladle):
    fill(db, 3000)
    db.run("UPDATE t SET v = printf('%.5000c', 'x') WHERE id = 2999")
    kafka.create(topic.name, 1, "max.message.bytes=4000")
    topic.send("--table", "t").failed("id=2999", "5,005 bytes", "3,900", "max.message.bytes")
    scan = ladle.run("check", "--scan", *topic.args("--table", "t"))
    assert (scan.status, "id=2999" in scan.stdout) == (1, True)
    assert topic.uncommitted() == []
    topic.send("--table", "t", "--where", "id <> 2999").succeeded()
    assert len(topic.messages()) == 2999


@on_sqlite
def test_large_message_arrives_where_the_topic_takes_it(topic, db, kafka):
    db.run("CREATE TABLE t (v TEXT); INSERT INTO t VALUES (printf('%.5000000c', 'x'))")
    kafka.create(topic.name, 1, "max.message.bytes=6000000")
    topic.send("--table", "t").succeeded()
    assert topic.values() == ["x" * 5_000_000]


@on_sqlite
def test_message_that_the_broker_refuses_aborts_those_before_it(topic, db, kafka):
    fill(db, 2000)
    db.run("UPDATE t SET v = printf('%.5000c', 'x') WHERE id = 2000")
    kafka.create(topic.name, 1, "max.message.bytes=4000")
    topic.send("--table", "t", "-m", 1, "-Dkafka.max.request.size=100000").failed("no messages this large")
    assert topic.messages() == []
    assert topic.uncommitted()


@on_sqlite
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_run_that_ends_while_sending_shows_nothing_and_does_not_hold_up_the_next(topic, db, kafka, ladle, number):
    fill(db, 500)
    kafka.create(topic.name)
    running = ladle.start(*topic.args("--table", "t", *SLOWLY))
    wait_until(topic.uncommitted, "some messages are sent")
    assert running.signal(number).status != 0
    assert kafka.read(topic.name) == []
    topic.send("--table", "t").succeeded()
    assert topic.ids() == list(range(1, 501))


@on_sqlite
def test_same_job_started_again_ends_the_first_and_another_job_does_not(topic, db, kafka, ladle):
    fill(db, 500)
    kafka.create(topic.name)
    first = ladle.start(*topic.args("--table", "t", *SLOWLY))
    wait_until(topic.uncommitted, "some messages are sent")
    topic.send("--table", "t", "--where", "id = 7").succeeded()
    assert first.process.poll() is None
    topic.send("--table", "t").succeeded()
    first.wait().failed("the same job was started again")
    assert topic.ids() == sorted([7, *range(1, 501)])


@on_sqlite
def test_saved_job_neither_repeats_nor_skips_a_row_wherever_it_is_killed(topic, db, ladle):
    make_events(db, 2)
    ladle.run("job", "--create", "feed", "--", *topic.args(*EVENTS, *BY_ID)).succeeded()
    ladle.run("job", "--exec", "feed").succeeded()
    assert "No new rows" in ladle.run("job", "--exec", "feed").succeeded().stderr
    recovered = 0
    for step in itertools.count(1):
        db.run(new_event(db))
        switch = ["env", f"LD_PRELOAD={BIN / 'kill_switch.so'}", f"KILL_AT_STEP={step}"]
        result = ladle.run("job", "--exec", "feed", wrapper=switch)
        assert result.status in (0, -signal.SIGKILL), result.stderr
        recovered += "had published its rows" in result.stderr
        if result.status == 0:
            break
        recovered += "had published its rows" in ladle.run("job", "--exec", "feed").succeeded().stderr
    assert topic.ids() == event_ids(db)
    assert recovered > 0


@on_sqlite
def test_saved_job_that_is_killed_while_sending_sends_those_rows_again(topic, db, kafka, ladle):
    fill(db, 500)
    kafka.create(topic.name)
    ladle.run("job", "--create", "feed", "--", *topic.args("--table", "t", *BY_ID)).succeeded()
    running = ladle.start("job", *SLOWLY, "--exec", "feed")
    wait_until(topic.uncommitted, "some messages are sent")
    running.signal(signal.SIGKILL)
    ladle.run("job", "--exec", "feed").succeeded()
    assert topic.ids() == list(range(1, 501))


@on_sqlite
def test_all_tables_go_to_topics_of_their_names(topic, db, kafka, ladle):
    db.run("CREATE TABLE a (v TEXT); CREATE TABLE b (v TEXT); INSERT INTO a VALUES ('1'); INSERT INTO b VALUES ('2')")
    stem = topic.name
    target = ["--kafka-topic", stem + ".{table}", "--kafka-brokers", kafka.brokers]
    ladle.run("import-all-tables", f"-Dkafka.transactional.id={stem}", *db.connect_args(), *target).succeeded()
    for table, value in (("a", "1"), ("b", "2")):
        topic.name = f"{stem}.{table}"
        assert topic.values() == [value]


@on_sqlite
def test_absent_broker_or_topic_is_named(topic, db, kafka, ladle):
    fill(db, 1)
    closed = f"{HOST}:{free_port()}"
    command = ["import", *db.connect_args(), "--table", "t", "--kafka-topic", "t", "--kafka-brokers", closed]
    ladle.run(*command).failed(f"No answer from Kafka at {closed}", "refused")
    topic.send("--table", "t", "-Dkafka.allow.auto.create.topics=false").failed(f"no topic '{topic.name}'")
    ladle.run("check", "--scan", *topic.args("--table", "t")).succeeded()
    assert topic.name not in kafka.topics()
    topic.send("--table", "t", "-Dkafka.transaction.timeout.ms=2000000").failed("transaction.max.timeout.ms")


@pytest.mark.exhaustive
@on_sqlite
def test_broker_that_goes_silent_while_rows_are_sent_fails_the_job(topic, db, kafka, ladle):
    fill(db, 500)
    kafka.create(topic.name)
    running = ladle.start(*topic.args("--table", "t", *SLOWLY, "-Dkafka.delivery.timeout.ms=2000"))
    wait_until(topic.uncommitted, "some messages are sent")
    with kafka.paused():
        running.wait().failed("nothing was committed")
    topic.send("--table", "t").succeeded()
    assert topic.ids() == list(range(1, 501))


@pytest.fixture
def server(ladle, kafka):
    """Sqoop 2's, with a link to the broker."""
    started = Server(ladle).start()
    started.link("bus", "kafka-connector", brokerList=kafka.brokers, zookeeperConnect="unused.invalid:2181")
    return started


@on_sqlite
def test_sqoop_2_job_sends_each_new_row_as_its_csv_line_to_one_partition(topic, db, kafka, server):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(10,2))")
    db.run("INSERT INTO t VALUES (1, 'O''Neil, Jr\n', 12.5), (2, 'NULL', NULL)")
    kafka.create(topic.name, 4)
    reads = {"tableName": "t", "checkColumn": "id", "lastValue": "0"}
    job = server.job("feed", server.database_link(db), "bus", reads, {"topic": topic.name}, numExtractors=1)
    assert rows_of(server.run(job)) == 2
    db.run("INSERT INTO t VALUES (3, '', 0)")
    assert rows_of(server.run(job)) == 1
    assert topic.values() == [r"1,'O\'Neil, Jr\n',12.50", "2,'NULL',NULL", "3,'',0.00"]
    assert len({message.partition for message in topic.messages()}) == 1
    assert {message.key for message in topic.messages()} == {None}
    with watching(server) as page:
        page.wait_for_job("feed", "succeeded", f"bus: {topic.name}")
        assert page.open_run("feed").items() >= {"Rows committed": "1", "Last value": "3"}.items()


@on_sqlite
def test_sqoop_2_job_sends_the_lines_of_files(topic, ladle, server):
    lines = ["1,'a,b',NULL", r"2,'\n',true"]
    (ladle.home / "in").mkdir()
    (ladle.home / "in" / "rows.txt").write_text("".join(line + "\n" for line in lines))
    job = server.job("lines", server.files_link(), "bus", {"inputDirectory": ladle.home / "in"}, {"topic": topic.name})
    assert rows_of(server.run(job)) == 2
    assert topic.values() == lines


def login(module, user=USER, password=PASSWORD):
    return f'{MODULES}.{module} required \\\n  username="{user}" \\\n  password="{password}";'


def client_file(ladle, settings):
    path = ladle.home / "client.properties"
    path.write_text("# As for Kafka's own tools.\n" + "".join(f"{name}={value}\n" for name, value in settings.items()))
    return ["--table", "t", "--kafka-config", path]


def over_tls(kafka, mechanism, jaas):
    trust = {"ssl.truststore.location": kafka.certificates.ca, "ssl.truststore.type": "PEM"}
    return {"security.protocol": "SASL_SSL", "sasl.mechanism": mechanism, "sasl.jaas.config": jaas, **trust}


@on_sqlite
@pytest.mark.parametrize(
    ("mechanism", "module"), [("PLAIN", "plain.PlainLoginModule"), ("SCRAM-SHA-512", "scram.ScramLoginModule")]
)
def test_password_in_a_java_clients_file_logs_in(topic, db, kafka, ladle, mechanism, module):
    fill(db, 2)
    wrong = client_file(ladle, over_tls(kafka, mechanism, login(module, password="not-this-one")))
    assert "not-this-one" not in topic.send(*wrong, listener="login").failed("Cannot log in to Kafka")
    java_only = {"acks": "1", "key.serializer": "a.B", "enable.idempotence": "false"}
    right = client_file(ladle, over_tls(kafka, mechanism, login(module)) | java_only)
    assert "warning" not in topic.send(*right, listener="login").succeeded().stderr
    assert "not known" in topic.send(*right, "--verbose", "-Dkafka.lingr.ms=1", listener="login").succeeded().stderr
    assert topic.ids() == [1, 1, 2, 2]


@on_sqlite
def test_broker_must_have_a_trusted_certificate_for_its_name(topic, db, kafka, ladle):
    fill(db, 1)
    settings = over_tls(kafka, "PLAIN", login("plain.PlainLoginModule"))
    by_address = kafka.addresses["login"].replace("localhost", HOST)
    command = ["import", *db.connect_args(), "--kafka-topic", topic.name, "--kafka-brokers", by_address]
    ladle.run(*command, *client_file(ladle, settings)).failed("certificate verify failed")
    ladle.run(*command, *client_file(ladle, settings | {"ssl.endpoint.identification.algorithm": ""})).succeeded()
    del settings["ssl.truststore.location"]
    topic.send(*client_file(ladle, settings), listener="login").failed("certificate verify failed")


@on_sqlite
def test_clients_certificate_may_be_jks_pkcs12_or_pem(topic, db, kafka, ladle):
    fill(db, 1)
    jks, pem = ladle.home / "client.jks", ladle.home / "client.pem"
    source = ["-srckeystore", kafka.keys, "-srcstorepass", PASSWORD, "-srcalias", 1, "-destkeypass", "key-secret"]
    target = ["-destkeystore", jks, "-deststoretype", "JKS", "-deststorepass", PASSWORD]
    jvm.run_tool(jvm.java_home() / "bin" / "keytool", "-importkeystore", *source, *target)
    pem.write_text(kafka.certificates.key.read_text() + kafka.certificates.certificate.read_text())
    tls = {"security.protocol": "SSL", "ssl.truststore.location": kafka.certificates.ca}

    def send(store, **more):
        keys = {"ssl.keystore.location": store, "ssl.keystore.password": PASSWORD}
        return topic.send(*client_file(ladle, tls | keys | more), listener="mutual")

    send(jks).failed("client.jks", "password is wrong")
    send(jks, **{"ssl.key.password": "key-secret"}).succeeded()
    send(kafka.keys).succeeded()
    send(pem).succeeded()
    topic.send(*client_file(ladle, tls), listener="mutual").failed("Kafka")
    assert topic.ids() == [1, 1, 1]


@on_sqlite
def test_kerberos_takes_a_ticket_or_the_keytab_of_a_jaas_file(topic, db, kafka, ladle):
    fill(db, 1)
    settings = client_file(ladle, {"security.protocol": "SASL_PLAINTEXT", "sasl.kerberos.service.name": "kafka"})
    no_tickets = ladle.home / "no-tickets"
    ladle.environment |= {"KRB5_CONFIG": str(kafka.kdc.config), "KRB5CCNAME": f"FILE:{no_tickets}"}
    topic.send(*settings, listener="kerberos").failed("Cannot log in to Kafka", "credentials")

    jaas = ladle.home / "jaas.conf"
    jaas.write_text(f"""
        /* ZooKeeper's */ Client {{ other.Module required a="}};"; }};
        KafkaClient {{
          com.sun.security.auth.module.Krb5LoginModule required
          useKeyTab=true  // and no ticket
          keyTab="{kafka.kdc.keytab(USER)}" principal="{USER}@{kafka.kdc.realm}";
        }};""")
    option = ["env", f"KAFKA_OPTS=-Djava.security.auth.login.config={jaas}"]
    topic.send(*settings, listener="kerberos", wrapper=option).succeeded()
    assert not no_tickets.exists()

    ladle.environment |= kafka.kdc.login(USER)
    topic.send(*settings, listener="kerberos").succeeded()
    assert topic.ids() == [1, 1]


@on_sqlite
def test_each_missing_right_is_named(topic, db, kafka, ladle):
    fill(db, 1)
    kafka.create(topic.name)
    guest = client_file(ladle, over_tls(kafka, "PLAIN", login("plain.PlainLoginModule", GUEST)))
    topic.send(*guest, listener="login").failed(f"Write on the topic '{topic.name}'")
    kafka.allow("TOPIC", topic.name, "WRITE")
    topic.send(*guest, listener="login").failed(f"Write on the transactional id 'ladle-{topic.name}-")
    kafka.allow("TRANSACTIONAL_ID", f"ladle-{topic.name}", "WRITE")
    topic.send(*guest, listener="login").succeeded()

    ladle.run("job", "--create", "feed", "--", *topic.args(*guest, *BY_ID, listener="login")).succeeded()
    assert f"Read on the group 'ladle-{topic.name}-" in ladle.run("job", "--exec", "feed").stderr
    kafka.allow("GROUP", f"ladle-{topic.name}", "READ")
    kafka.allow("TOPIC", topic.name, "READ")
    ladle.run("job", "--exec", "feed").succeeded()
    assert topic.ids() == [1, 1]


def test_saved_job_keeps_no_login_unless_told_and_never_shows_it(ladle):
    jaas = f'-Dkafka.sasl.jaas.config=PlainLoginModule required username="u" password = "{PASSWORD}";'
    command = ["import", jaas, "--connect", "jdbc:sqlite:x", "--table", "t", "--kafka-topic", "t"]
    command += ["--kafka-brokers", f"{HOST}:{free_port()}"]
    assert "kafka.sasl.jaas.config" in ladle.run("job", "--create", "a", "--", *command).succeeded().stderr
    assert subprocess.run(["grep", "-rq", PASSWORD, ladle.home]).returncode == 1
    ladle.run("job", RECORD_PASSWORD, "--create", "b", "--", *command).succeeded()
    assert subprocess.run(["grep", "-rq", PASSWORD, ladle.home]).returncode == 0
    assert PASSWORD not in ladle.run("job", "--show", "b").succeeded().stdout


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--kafka-topic t", "needs --kafka-brokers"),
        ("--kafka-topic a/b --kafka-brokers h:1", "'a/b' is not"),
        ("--kafka-topic t --kafka-brokers h:port", "HOST:PORT"),
        ("--kafka-topic t --kafka-brokers h:1 --kafka-format xml", "text or json"),
        ("--kafka-topic t --kafka-brokers h:1 --as-avrodatafile", "text or"),
        ("--kafka-topic t --kafka-brokers h:1 --compression-codec bzip2", "gzip, snappy"),
        ("--kafka-topic t --kafka-brokers h:1 --hive-import", "cannot be used together"),
        ("--kafka-brokers h:1", "needs --kafka-topic"),
    ],
)
def test_check_refuses_what_could_not_run(ladle, options, complaint):
    ladle.run("check", "import", "--connect", "jdbc:sqlite:x", "--table", "t", *options.split()).failed(complaint)
