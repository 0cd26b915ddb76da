"""ladle check."""

import json
import shlex

import pytest

from tests.e2e.support import CASES
from tests.e2e.support.dialects import insert_rows, make_items, on

COMMAND_LINES = [json.loads(line) for line in (CASES / "command-lines.jsonl").read_text().splitlines()]
# No test here connects to it.
DB = "--connect jdbc:mysql://127.0.0.1:1/shop"


@pytest.fixture
def check(ladle):
    return lambda line: ladle.run("check", *shlex.split(line))


def test_every_line_that_sqoop_accepts_is_valid(ladle):
    assert len(COMMAND_LINES) == 100
    for case in COMMAND_LINES:
        result = ladle.run("check", *case["argv"])
        assert result.status == 0, (case["note"], result.stderr)
        assert "not-a-secret" not in result.stdout + result.stderr
    assert list(ladle.home.iterdir()) == []


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        ("import --table t", "--connect"),
        (f"import {DB}", "--table or --query"),
        (f"import {DB} --table t --targer-dir d", "--target-dir"),
        (f"import {DB} --table t -m x", "numeric"),
        (f"import {DB} --table t --fields-terminated-by '\\x01'", "character"),
        (f"import {DB} --table t --incremental append", "--check-column"),
        (f"import {DB} --table t --incremental APPEND --check-column id", "lastmodified"),
        (f"import {DB} --table t --hive-import --hcatalog-table t", "--hcatalog-table"),
        (f"import {DB} --table t --hbase-table t", "--column-family"),
        (f"import {DB} --table t --as-avrodatafile --compression-codec nosuch", "nosuch"),
        (f"import {DB} --table t --map-column-hive a", "Malformed mapping"),
        (f"import {DB} --table t -P --password-file f", "one way"),
        (f"import {DB} --table t -D a=b", "-D must come"),
        (f"import {DB} -e 'select 1' --target-dir d -m 1", "$CONDITIONS"),
        (f"import-all-tables {DB} --table t", "--table"),
        (f"export {DB} --table t", "--export-dir"),
        (f"export {DB} --table t --export-dir d --update-key k --staging-table s", "--staging-table"),
        (f"export {DB} --table t --export-dir d --as-textfile", "--as-textfile"),
        (f"codegen {DB}", "--table"),
        (f"eval {DB}", "--query"),
        ("job", "No job operation"),
        ("job --create j", "after --"),
        (f"job --create j -- import {DB}", "--table or --query"),
        ("merge --new-data a --onto b --target-dir c", "--merge-key"),
        ("improt", "Did you mean 'import'?"),
    ],
)
def test_invalid_line_exits_1_and_names_the_mistake(check, line, mention):
    check(line).failed(mention)


KAFKA = "--table t --kafka-topic t --kafka-brokers 127.0.0.1:1"
ICEBERG = "--table t --iceberg-table n.t --iceberg-catalog http://127.0.0.1:1"


@pytest.mark.parametrize(
    ("line", "mention"),
    [
        (f"import {DB} {KAFKA} --merge-key id", "--merge-key cannot be used with --kafka-topic"),
        (f"import {DB} {KAFKA} --target-dir d", "--target-dir cannot be used with --kafka-topic"),
        (f"import {DB} {KAFKA} --iceberg-partition-by a", "--iceberg-partition-by needs --iceberg-table"),
        (f"import {DB} {KAFKA} --hive-import", "together"),
        (f"import {DB} {ICEBERG} --null-string x", "--null-string cannot be used with --iceberg-table"),
        (f"import {DB} {ICEBERG} --hive-overwrite", "--hive-overwrite needs --hive-import"),
        (f"import {DB} --table t --kafka-key id", "--kafka-key needs --kafka-topic"),
        (f"export {DB} {ICEBERG} --export-dir d", "--export-dir cannot be used with --iceberg-table"),
        (f"export {DB} {ICEBERG} --input-null-string x", "--input-null-string cannot be used with --iceberg-table"),
        (f"import {DB} --table t --hbase-table t --column-family f --runner yarn", "HBase"),
        (f"import {DB} --table t --target-dir file:///out --runner yarn", "cannot reach"),
    ],
)
def test_run_and_check_refuse_alike_what_no_end_of_the_job_takes(ladle, check, line, mention):
    assert check(line).failed(mention) == ladle.run(*shlex.split(line)).failed()


@pytest.mark.parametrize(
    ("line", "feature"),
    [
        (f"import {DB} --table t --connection-manager com.example.Manager", "com.example.Manager"),
        (f"import {DB} --table t --validate --validator com.example.Validator", "com.example.Validator"),
    ],
)
def test_feature_that_is_left_out_exits_2_and_a_real_run_names_it_too(ladle, check, line, feature):
    for checked in (check(line), check(f"job --create j -- {line}")):
        assert (checked.status, feature in checked.stdout) == (2, True)
    ladle.run(*shlex.split(line)).failed(feature)


def test_nothing_that_the_line_names_has_to_exist_and_nothing_prompts(check):
    check(f"import -conf no.xml -libjars no.jar {DB} -P --table t --jar-file no.jar --class-name C").succeeded()
    check(f"import {DB} --password-file no --connection-param-file no --table t --target-dir /no/such").succeeded()
    check(f"import {DB} --table t --connection-manager org.apache.sqoop.manager.MySQLManager").succeeded()


def test_report_lists_differences_and_options_without_effect(check):
    report = check(f"import {DB} --table t --fetch-size 9 --direct --delete-target-dir -- --skip-add-locks").stdout
    differences, without_effect = report.split("Has no effect:")
    assert all(word in differences for word in ("zeroDateTimeBehavior", "quoted", "old directory"))
    assert all(option in without_effect for option in ("--fetch-size", "--skip-add-locks"))


def test_site_hooks_only_draw_a_warning(check):
    assert "sqoop.tool.plugins" in check(f"import -Dsqoop.tool.plugins=a.B {DB} --table t").succeeded().stderr


def test_scan_lists_every_column_that_would_stop_the_job_and_writes_nothing(ladle, db):
    rows = [(1, "a|b", "fine", "fine"), (2, "a\nb", "fine", "null"), (3, "fine", "fine", "fine")]
    insert_rows(db, "id INTEGER PRIMARY KEY, a TEXT, b TEXT, c TEXT", rows)
    result = ladle.run("check", "--scan", *ladle.import_args(db, "--table", "items", "--fields-terminated-by", "|"))
    assert result.status == 1
    assert "2 like this one. The value of column 'a'" in result.stdout
    assert "1 like this one. The value of column 'c' in the row with id=2" in result.stdout
    assert "column 'b'" not in result.stdout
    assert ladle.target.surroundings() == {}


@on("sqlite")
@pytest.mark.parametrize("tool", [["import", "--table", "items"], ["import-all-tables"]])
def test_scan_of_clean_data_exits_0(ladle, db, tool):
    make_items(db, 10)
    assert "10 rows read; no value" in ladle.run("check", "--scan", *tool, *db.connect_args()).succeeded().stdout
    assert list(ladle.home.iterdir()) == []
