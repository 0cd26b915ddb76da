"""The mode log deletes by position, and keeps the files and snapshots of its Iceberg table few."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from pyiceberg.manifest import DataFileContent

from tests.log.support import Capture

ROWS = ", ".join(f"({n}, {n % 2}, 'row {n}')" for n in range(100))


@pytest.fixture
def dialect():
    return "mysql"


def started(lake, db, properties=(), **keys):
    db.run(f"CREATE TABLE items (id INT PRIMARY KEY, kind INT, label TEXT); INSERT INTO items VALUES {ROWS}")
    to = {"iceberg-catalog": lake.url, "iceberg-namespace": lake.namespace}
    capture = Capture(
        lake.ladle, db, to=to, properties={f"iceberg.table.{k}": v for k, v in dict(properties).items()}, **keys
    )
    capture.run()
    return capture


def catch_up(capture, lake, script):
    capture.db.run(script)
    capture.run()
    stored = [tuple(map(str, row)) for row in lake.rows()]
    assert (stored, capture.copies()) == (capture.db.query("SELECT * FROM items ORDER BY id"), {})


def delete_files(lake):
    table = lake.table()
    entries = (
        entry for each in table.current_snapshot().manifests(table.io) for entry in each.fetch_manifest_entry(table.io)
    )
    return [entry.data_file for entry in entries if entry.data_file.content != DataFileContent.DATA]


def test_each_data_file_has_one_file_of_position_deletes_that_all_readers_apply(lake, db):
    capture = started(lake, db, iceberg_partition_by="kind")
    first = {file.file_path for file in lake.data_files()}
    catch_up(capture, lake, "DELETE FROM items WHERE id = 2; UPDATE items SET kind = 1 WHERE id = 4")
    catch_up(capture, lake, "SET binlog_row_image = MINIMAL; UPDATE items SET id = 106 WHERE id = 6")
    assert first < {file.file_path for file in lake.data_files()}
    assert [(file.content, file.record_count) for file in delete_files(lake)] == [(DataFileContent.POSITION_DELETES, 3)]
    assert lake.rows_in_java() == [tuple(map(str, row)) for row in lake.rows()]
    (found,) = lake.server.spark(f"SELECT * FROM {lake.name} ORDER BY id")
    assert [tuple(row.values()) for row in found] == lake.rows()


def test_file_that_has_lost_a_third_of_its_rows_is_rewritten(lake, db):
    capture = started(lake, db, m=1)
    catch_up(capture, lake, "DELETE FROM items WHERE id < 30")
    assert len(delete_files(lake)) == 1
    catch_up(capture, lake, "DELETE FROM items WHERE id < 40")
    assert (delete_files(lake), lake.summary()["total-records"]) == ([], "60")


def test_table_that_asks_for_copy_on_write_gets_no_delete_files(lake, db):
    catch_up(started(lake, db, {"write.merge.mode": "copy-on-write"}), lake, "DELETE FROM items WHERE id = 1")
    assert delete_files(lake) == []


def test_rows_that_another_writer_has_deleted_stay_so(lake, db):
    capture = started(lake, db, m=1)
    lake.server.engine("delete-positions", lake.name, positions=[0])
    lake.server.engine("delete-equal", lake.name, column="label", value="row 1")
    db.run("SET sql_log_bin = OFF; DELETE FROM items WHERE id < 2")
    db.run("DELETE FROM items WHERE id = 7")
    capture.run()
    assert (lake.rows_in_java(), capture.copies()) == (db.query("SELECT * FROM items ORDER BY id"), {})


def change_one_row(rng, window):
    return rng.choice(
        [
            f"INSERT INTO items VALUES ({100 + window}, {window % 2}, 'new')",
            f"UPDATE items SET kind = 1 - kind, label = 'moved {window}' WHERE id = {rng.randrange(100)}",
            f"DELETE FROM items WHERE id = {rng.randrange(100 + window)}",
        ]
    )


def test_many_small_commits_leave_few_files_and_expired_ones_are_removed(lake, db):
    capture = started(lake, db, {"history.expire.max-snapshot-age-ms": "0"}, iceberg_partition_by="kind")
    rng = random.Random(1)
    for window in range(50):
        db.run(change_one_row(rng, window))
        capture.run()
    catch_up(capture, lake, "DELETE FROM items WHERE id > 140")
    assert len(lake.data_files()) <= 20
    assert len(lake.table().snapshots()) == 2
    assert lake.stored() == lake.referenced()


def test_tag_keeps_its_snapshot_and_its_files(lake, db):
    capture = started(lake, db, {"history.expire.max-snapshot-age-ms": "0"})
    table = lake.table()
    table.manage_snapshots().create_tag(table.current_snapshot().snapshot_id, "audit").commit()
    for bound in (50, 70, 90):
        catch_up(capture, lake, f"DELETE FROM items WHERE id < {bound}")
    assert lake.table().scan(snapshot_id=table.current_snapshot().snapshot_id).to_arrow().num_rows == 100


@pytest.mark.exhaustive
def test_no_row_comes_back_or_twice_while_spark_compacts(lake, db):
    capture = started(lake, db, iceberg_partition_by="kind")
    rng = random.Random(2)
    options = (
        "map('rewrite-all', 'true', 'partial-progress.enabled', 'true', 'partial-progress.max-failed-commits', '99')"
    )
    compact = f"CALL rig.system.rewrite_data_files(table => '{lake.name}', options => {options})"
    with ThreadPoolExecutor() as pool:
        compactions = pool.submit(lake.server.spark, *[compact] * 60)
        for window in range(1000):
            db.run(change_one_row(rng, window))
            capture.run()
            assert capture.copies() == {}
    assert sum(rows[0]["rewritten_data_files_count"] for rows in compactions.result()) > 0
    catch_up(capture, lake, "DELETE FROM items WHERE id > 990")
    assert len(lake.data_files()) <= 40
