"""A mistake in a sync file gets its line and its cause, and changes nothing."""

import json

import jsonschema
import pytest

from rig import SqliteDatabase
from tests.e2e.support import REPOSITORY
from tests.e2e.support.dialects import make_items

GOOD = "from:\n  connect: sqlite:shop.db\nto:\n  warehouse-dir: lake\n"
TABLE = GOOD + "tables:\n  - table: items\n"


@pytest.fixture
def sync(ladle):
    make_items(SqliteDatabase(ladle.home / "shop.db"), 2)

    def run(text):
        (ladle.home / "shop.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
        return ladle.run("sync", "shop.yaml")

    return run


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "keys with values"),
        ("to: {warehouse-dir: lake}\n", 1, "needs 'from'"),
        (GOOD + "as-parquetfil: true\n", 5, "Did you mean 'as-parquetfile'"),
        (GOOD + "as-parquetfile: maybe\n", 5, "true or false"),
        (GOOD + "num-mappers: [1]\n", 5, "one value"),
        (GOOD + "m: many\n", 5, "whole number"),
        (GOOD + "mode: copy\n", 5, "replace or append or merge or log"),
        (GOOD + "mode: append\nmode: merge\n", 6, "twice"),
        (GOOD + "query: SELECT 1\n", 5, "does not take"),
        (GOOD + "where:\n", 5, "no value"),
        (GOOD + "where: ${UNSET}\n", 5, "UNSET is not set"),
        (GOOD + "password: !secret word\n", 5, "in quotes"),
        (GOOD + "time-zone: UTC\ncompression-codec: rar\n", 6, "--compression-codec"),
        (GOOD + "kafka-key: id\n", 5, "--kafka-topic"),
        (GOOD + "hive-table: t\n", 5, "no effect"),
        (GOOD + "tables:\n  - table: *\n", 6, "in quotes"),
        (GOOD + "tables:\n  - table: item\n", 6, "Did you mean 'items'"),
        (GOOD + "tables:\n  - mode: replace\n", 6, "needs 'table'"),
        (GOOD + "---\n" + GOOD, 6, "one document"),
        (GOOD.replace("  connect", "\tconnect"), 2, "tab"),
        ("name:\u00a0shop\n" + GOOD, 1, "no-break space"),
        (GOOD.replace("warehouse-dir: lake", "as-parquetfile: true"), 1, "a place to write"),
        (GOOD.replace("warehouse-dir: lake", "connect: sqlite:./shop.db"), 1, "its own target"),
        (TABLE + "    mode: append\n", 6, "needs a check-column"),
        (TABLE + "    username: other\n", 7, "belongs under 'from'"),
        (TABLE + "    mask: {label: md5}\n", 7, "sha256"),
        (TABLE + "    mask: {label: hmac-sha256}\n", 7, "mask-key-file"),
        (TABLE.encode() + b"    where: label = '\xe9'\n", 7, "UTF-8"),
        (GOOD + "where: " + "[" * 100_000, 5, "not YAML"),
    ],
    ids=lambda value: repr(value)[-32:],
)
def test_mistake_is_named_with_its_line(ladle, sync, text, line, cause):
    sync(text).failed(f"shop.yaml, line {line}: ", cause)
    assert not (ladle.home / "lake").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_file_as_editors_save_it(ladle, sync, encoding):
    ladle.environment["LEAST"] = "2"
    text = "---\n" + TABLE + "    where: id >= ${LEAST} AND label <> 'é$${x}'  \n    columns: [id]\n\n"
    sync(text.replace("\n", "\r\n").encode(encoding)).succeeded()
    assert "".join(file.read_text() for file in (ladle.home / "lake" / "items").glob("part-*")) == "2\n"


def test_later_entry_wins_for_each_key(ladle, sync):
    entries = "  - {table: '*', as-jsonfile: true, where: id = 1}\n  - {table: 'i*', as-csvfile: true}\n"
    sync(GOOD + "as-parquetfile: true\nm: 1\ncolumns: id\ntables:\n" + entries).succeeded()
    assert (ladle.home / "lake" / "items" / "part-m-00000.csv").read_text() == "id\n1\n"


def test_json_schema_takes_a_good_file_and_no_other(ladle):
    text = ladle.run("sync", "--json-schema").succeeded().stdout
    assert (REPOSITORY / "docs" / "sync.schema.json").read_text() == text
    validator = jsonschema.Draft7Validator(json.loads(text))
    validator.check_schema(validator.schema)
    table = {"table": "t", "columns": ["a"], "mask": {"a": None}, "mode": "append", "where": "a > 1"}
    good = {"from": [{"connect": "u"}], "to": {"connect": "v", "schema": "s"}, "m": "${M}", "tables": ["*", table]}
    validator.validate(good)
    for bad in ({"m": "many"}, {"colour": 1}, {"tables": [table | {"mode": "copy"}]}, {"tables": [table | {"m": 1}]}):
        assert not validator.is_valid(good | bad)
