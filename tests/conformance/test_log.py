"""The mode log keeps the targets that have servers of their own. tests/log has the databases and local folders."""

import json

import pyarrow.dataset
import pytest

from tests.conformance.ends import rows_from
from tests.conformance.test_modes import sources, targets
from tests.e2e.support.program import faulty_disk
from tests.e2e.support.syncs import entry
from tests.log.support import Capture

CHANGES = """DELETE FROM origin WHERE id = 1; UPDATE origin SET id = 9 WHERE id = 3;
    SET binlog_row_image = MINIMAL; UPDATE origin SET changed = NULL WHERE id = 4"""


def capture_of(source, target, **keys):
    """It has made its first copy."""
    source.put(rows_from(1, 5))
    capture = Capture(source.ladle, source.db, entry(source.name, into=target.name), **{"to": target.syncing} | keys)
    capture.run()
    return capture


@targets("directory", "hive", "iceberg")
@sources("mysql")
def test_target_equals_its_source_from_the_log_alone(source, target):
    capture = capture_of(source, target)
    for script in (CHANGES, "ALTER TABLE origin ADD n INT; UPDATE origin SET n = 1 WHERE id = 2", "DELETE FROM origin"):
        source.db.run(script)
        capture.run()
        assert (target.rows(), capture.copies()) == (source.rows(), {})
    source.db.run("INSERT INTO origin (id, label) VALUES (4, 'again'); ALTER TABLE origin DROP changed")
    capture.run()
    assert target.rows() == source.rows()
    assert capture.run("--verify") == {target.name: "succeeded"}


@targets("directory", "hive", "iceberg")
@sources("mysql")
def test_history_gets_a_row_for_each_change(source, target):
    capture = capture_of(source, target, history=True)
    source.db.run(CHANGES)
    capture.run()
    old = dict(rows_from(1, 5))
    assert target.rows() == sorted([*old.items(), *((n, old[n]) for n in (1, 3, 4)), (9, old[3])])


@pytest.mark.parametrize("form", ["orcfile", "avrodatafile", "csvfile", "jsonfile", "textfile"])
@targets("directory")
@sources("mysql")
def test_directory_follows_in_each_format(source, target, form):
    capture = capture_of(source, target, to={"warehouse-dir": target.site.uri, f"as-{form}": True})
    source.db.run(CHANGES)
    capture.run()
    assert capture.copies() == {}
    assert capture.run("--verify") == {target.name: "succeeded"}
    if form == "orcfile":
        table = pyarrow.dataset.dataset(target.site.dataset(target.name).path, format="orc").to_table(["id", "label"])
        assert sorted(tuple(row.values()) for row in table.to_pylist()) == source.rows()


def messages(topic):
    return [(json.loads(each.key or "null"), json.loads(each.value or "null")) for each in topic.messages()]


@targets("kafka")
@sources("mysql")
def test_kafka_gets_debeziums_envelopes_with_keys_and_tombstones(source, target):
    source.db.run("""DROP TABLE origin; CREATE TABLE origin (id INT PRIMARY KEY, day DATE, price DECIMAL(5, 2), b BLOB);
        INSERT INTO origin VALUES (1, '1970-01-03', 1.50, x'ff')""")
    capture = Capture(source.ladle, source.db, "origin", to=target.syncing)
    capture.run()
    source.db.run("UPDATE origin SET price = 2; UPDATE origin SET id = 2; TRUNCATE origin")
    capture.run()
    first = {"id": 1, "day": 2, "price": "1.50", "b": "/w=="}
    second = first | {"price": "2.00"}
    sent = messages(target)
    assert [(key, value and (value["op"], value["before"], value["after"])) for key, value in sent] == [
        ({"id": 1}, ("r", None, first)),
        ({"id": 1}, ("u", first, second)),
        ({"id": 1}, ("d", second, None)),
        ({"id": 1}, None),
        ({"id": 2}, ("c", None, second | {"id": 2})),
        ({"id": None}, ("t", None, None)),
    ]
    origin = {"connector": "mysql", "db": source.db.name, "table": "origin", "snapshot": "false"}
    assert sent[1][1]["source"].items() >= origin.items()
    assert 0 <= sent[1][1]["ts_ms"] - sent[1][1]["source"]["ts_ms"] < 600_000


@targets("hive", "iceberg", "kafka")
@sources("mysql")
@pytest.mark.parametrize("stride", [pytest.param(1, marks=pytest.mark.exhaustive), 13])
def test_each_change_arrives_once_wherever_a_run_is_killed(source, target, stride):
    capture = capture_of(source, target, history=True)
    for step in range(1, 999, stride):
        source.put(rows_from(10 + step, 1))
        has_ended = capture.attempt(wrapper=faulty_disk(KILL_AT_STEP=step, SENDS_COUNT=1)).status == 0
        capture.run()
        if has_ended:
            break
    ids = [key["id"] for key, _ in messages(target)] if target.title == "Kafka" else [row[0] for row in target.rows()]
    assert sorted(ids) == [row[0] for row in source.rows()]


@targets("hbase")
@sources("mysql")
def test_hbase_is_refused(source, target):
    Capture(source.ladle, source.db, to=target.syncing).attempt().failed("The mode log cannot write to HBase")
