"""A sync keeps every kind of target up to date in each mode, and has it follow the source's columns."""

import pytest

from tests.conformance.ends import ENDS, rows_from
from tests.conformance.test_modes import sources, targets
from tests.e2e.support.syncs import Sync, appended, entry, merged

MODES = {"replace": entry, "append": appended, "merge": merged}


def sync_of(source, target, mode):
    return Sync(source.ladle, source.db, MODES[mode](source.name, into=target.name), to=target.syncing, m=2)


@pytest.mark.parametrize("mode", MODES)
@targets(*ENDS)
@sources("postgres")
def test_target_gets_the_changes_of_its_mode(source, target, mode):
    sync = sync_of(source, target, mode)
    first = source.put(rows_from(1, 5))
    sync.run()
    later = source.put(rows_from(6 if mode == "append" else 4, 4, " again"))
    sync.run()
    if mode != "replace":
        assert sync.run() == {target.name: "unchanged"}
    if target.title == "Kafka":
        assert set(target.rows()) == {*first, *later}
        assert len(target.rows()) == len(first) + len(source.rows() if mode == "replace" else later)
    else:
        assert target.rows() == source.rows()


def described(target):
    """The columns with their types, and each row's `n`."""
    if target.title == "Hive":
        rows = target.warehouse.sql(f"SELECT id, n FROM {target.warehouse.name}.{target.name}")
        return dict(target.warehouse.columns(target.name)), sorted(rows)
    table = target.lake.table()
    columns = {field.name: str(field.field_type).replace("long", "bigint") for field in table.schema().fields}
    return columns, sorted((row["id"], row["n"]) for row in table.scan().to_arrow().to_pylist())


@pytest.mark.parametrize("mode", MODES)
@targets("hive", "iceberg")
@sources("postgres")
def test_catalog_follows_the_columns(source, target, mode):
    sync = sync_of(source, target, mode)
    source.db.run("ALTER TABLE origin ADD n INTEGER, ADD old INTEGER; INSERT INTO origin VALUES (1, 'a', now(), 7, 7)")
    sync.run()
    source.db.run("ALTER TABLE origin ALTER n TYPE BIGINT, DROP old, ADD more INTEGER")
    source.db.run("INSERT INTO origin VALUES (2, 'b', now(), 5000000000, 1)")
    sync.run()
    columns, rows = described(target)
    assert rows == [(1, 7), (2, 5000000000)]
    assert (columns["n"], columns["more"], "old" in columns) == ("bigint", "int", mode != "replace")
    source.db.run("ALTER TABLE origin ALTER n TYPE TEXT USING 'text'")
    sync.run(*["--reload", "origin"] * (mode != "replace"))
    assert described(target)[1] == [(1, "text"), (2, "text")]
