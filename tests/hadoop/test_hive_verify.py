"""`verify` compares a source with what Hive would select."""

import pytest

from tests.e2e.test_verify import verdict
from tests.hadoop.warehouse import PEOPLE, SAMPLE, from_mysql, through


@through("hive4-metastore")
@from_mysql
@pytest.mark.parametrize("name", ["ladle", "sqoop"])
def test_table_in_any_format_equals_its_source_until_a_value_changes(warehouse, db, name):
    db.run(SAMPLE + "; UPDATE sample SET seen = '2024-03-10 02:30:00.123' WHERE seen IS NOT NULL")
    if name == "sqoop":
        db.run("UPDATE sample SET huge = 1")  # Its Parquet has no unsigned numbers.
    commands = [
        [*warehouse.hive_args("sample"), "--hive-table", form, f"--as-{form}file", "--validate"]
        for form in ("text", "parquet", "orc")
    ]
    for command in commands:
        warehouse.run("import", *command, name=name).succeeded()
        said = verdict(warehouse.run("verify", *command, name=name), 0)
        assert said.startswith("Equal: 7 rows in the database, and 7 in the Hive table")
    db.run("UPDATE sample SET price = 0.26 WHERE id = 1; UPDATE sample SET raw = NULL WHERE id = 3")
    for command in commands:
        said = verdict(warehouse.run("verify", *command, name=name), 1)
        assert said.endswith("  id=1: differs in price\n  id=3: differs in raw\n")


@through("hive4-metastore", "hive4-server")
def test_only_the_named_partition_is_compared(warehouse, db):
    def command(day, where):
        partition = ["--hive-partition-key", "day", "--hive-partition-value", day]
        return [*warehouse.hive_args("people"), *partition, "--where", where, "--hive-delims-replacement", " "]

    db.run(PEOPLE + "; UPDATE people SET name = 'A' || char(10) || 'nn' WHERE id = 1")
    warehouse.run("import", *command("mon", "id < 3")).succeeded()
    warehouse.run("import", *command("tue", "id = 3")).succeeded()
    db.run("ALTER TABLE people RENAME name TO called")
    verdict(warehouse.run("verify", *command("mon", "id < 3")), 0)
    assert "  id=2: 1 more in the database\n" in verdict(warehouse.run("verify", *command("tue", "id > 1")), 1)


@through("hive4-metastore")
def test_partitions_that_the_rows_chose_are_columns(warehouse, db):
    db.run(PEOPLE)
    stanza = ["--create-hcatalog-table", "--hcatalog-storage-stanza", "partitioned by (name string) stored as avro"]
    assert "Hive has no table" in warehouse.hcatalog("verify", "people", "t").stderr
    warehouse.hcatalog("import", "people", "t", *stanza, "--validate").succeeded()
    verdict(warehouse.hcatalog("verify", "people", "t", *stanza), 0)
    warehouse.sql("ALTER TABLE t DROP PARTITION (name = 'Cy')")
    assert "  id=3: 1 more in the database\n" in verdict(warehouse.hcatalog("verify", "people", "t"), 1)
