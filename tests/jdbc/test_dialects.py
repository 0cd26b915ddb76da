"""What every dialect does. With LADLE_TEST_JDBC_URL, these run on that server, in tables that they make and drop."""

from decimal import Decimal

import pyarrow as pa

from tests.e2e.support.increments import APPEND_BY_TIME, BY_ID, BY_TIME, AsJob, ByHint
from tests.e2e.support.loading import UPSERT, export
from tests.e2e.support.output import PARQUET
from tests.e2e.support.program import ONE_CONNECTION

TYPES = (
    "id INTEGER PRIMARY KEY, big {bigint}, price DECIMAL(30, 4), ratio {double}, label {text}(40), at_time {timestamp},"
    " essay {clob}, picture {blob}"
)
# The second time is one that New York's clocks skipped, and the first is from before the Gregorian calendar.
RECORDS = [
    "1,-9223372036854775808,-99999999999999999999999999.9999,0.1,it's é中😀,1500-03-01 00:00:00.000001,"
    + f"{'long ' * 9000},{'00 ff ' * 9000}7f\n",
    '2,9223372036854775807,0.0001,1.0E100,"a,b",2021-03-14 02:30:00.0,x,00\n',
    "3,null,null,null,null,null,null,null\n",
]
STOCK = "id INTEGER PRIMARY KEY, label {text}(10), n INTEGER"
ORIGINAL = [("1", "old", "1"), ("2", "old", "2")]
PARALLEL = ["-m", 3, "--snapshot", "none", "--delete-target-dir"]


def rows_of(db):
    return db.query("SELECT * FROM items ORDER BY 1")


def make_stock(db):
    db.create(STOCK, "1, 'old', 1", "2, 'old', 2")


def test_values_go_in_and_come_out_unchanged_in_any_zone(ladle, kind, other):
    ladle.environment["TZ"] = "America/New_York"
    other.create(TYPES)
    export(ladle, other, "".join(RECORDS)).succeeded()
    price, label, at_time = other.query("SELECT price, label, at_time FROM items WHERE id = 1")[0]
    assert (Decimal(price), label) == (Decimal("-99999999999999999999999999.9999"), "it's é中😀")
    # These two real drivers count Julian days before 1582, and H2, which stands in for them, does not.
    day = "11" if kind in ("sqlserver", "db2") else "01"
    assert at_time.startswith(f"1500-03-{day} 00:00:00.000001")

    whole = ["--query", "SELECT * FROM items WHERE $CONDITIONS ORDER BY id", "-m", 1, "--delete-target-dir"]
    assert ladle.load(other, *whole).bytes().decode() == "".join(RECORDS)
    schema = ladle.load(other, *whole, PARQUET).schema()
    assert schema.types[2:] == [
        pa.decimal128(30, 4),
        pa.float64(),
        pa.string(),
        pa.timestamp("us"),
        pa.string(),
        pa.binary(),
    ]


def test_ranges_of_numbers_times_and_strings_cover_every_row_once(ladle, other):
    other.create("id INTEGER, label {text}(40), at_time {timestamp}")
    labels = ["o'k", "O-K", "ok", "é", "Z", "back\\", "中"]
    lines = [f"{n},{labels[n % 7]}{n},2020-01-{n % 28 + 1:02} 00:00:00.{n:06}\n" for n in range(1, 600)]
    export(ladle, other, "".join(lines) + "600,null,null\n").succeeded()
    for column in ("id", "label", "at_time"):
        output = ladle.load(other, "--table", "items", "--split-by", column, *PARALLEL)
        assert (len(output.parts), output.ids()) == (3, list(range(1, 601))), column


def test_large_table_is_divided_by_its_key_only_with_consent(ladle, other):
    other.create("id INTEGER PRIMARY KEY", "0")
    other.double(16, "id + 5 * {n}")
    ids = [5 * n for n in range(2**16)]
    result = ladle.attempt(other, "--table", "items", "-m", 3).succeeded()
    assert ladle.target.ids() == ids
    assert (ONE_CONNECTION in result.stderr) == (len(ladle.target.parts) == 1)
    output = ladle.load(other, "--table", "items", *PARALLEL)
    assert (len(output.parts), output.ids()) == (3, ids)


def test_refused_row_is_named_and_nothing_is_committed(ladle, other):
    make_stock(other)
    records = "".join(f"{n},new,{n}\n" for n in range(3, 40)) + "2,again,0\n40,new,0\n"
    export(ladle, other, records).failed("line 38 of")
    assert rows_of(other) == ORIGINAL


def test_upsert_inserts_or_updates_and_the_last_record_wins(ladle, other):
    make_stock(other)
    result = export(ladle, other, "1,new,null\n3,a,0\n4,d,4\n3,b,0\n3,c,3\n", *UPSERT).succeeded()
    assert rows_of(other) == [("1", "new", None), ORIGINAL[1], ("3", "c", "3"), ("4", "d", "4")]
    assert "2 inserted, 3 updated" in result.stderr


def test_eval_commits_and_list_tables_names_the_table(ladle, other):
    make_stock(other)
    ladle.run("eval", *other.connect_args(), "-e", "UPDATE items SET n = 7 WHERE id = 2").succeeded()
    assert rows_of(other)[1] == ("2", "old", "7")
    assert "items" in ladle.run("list-tables", *other.connect_args()).succeeded().stdout.lower().split()


def test_job_takes_a_row_that_commits_late_with_a_lower_id_once(ladle, other):
    other.create("id INTEGER PRIMARY KEY", "1", "3")
    job = AsJob(ladle, other, "--table", "items", *BY_ID)
    job.run()
    other.run("INSERT INTO items VALUES (2)", "INSERT INTO items VALUES (5)")
    job.run()
    assert (ladle.target.ids(), job.last_value) == ([1, 2, 3, 5], "5")


def test_job_takes_a_row_that_commits_late_with_an_earlier_time_once(ladle, other):
    other.create("id INTEGER PRIMARY KEY, changed {timestamp}", "1, {ts '2020-01-01 00:00:00.5'}")
    other.run("INSERT INTO items VALUES (2, {ts '2020-01-01 00:01:00'})")
    job = AsJob(ladle, other, "--table", "items", *BY_TIME, "--append")
    job.run()
    other.run("INSERT INTO items VALUES (3, {ts '2020-01-01 00:00:30'})")
    job.run()
    assert ladle.target.ids() == [1, 2, 3]


def test_append_by_date_goes_on_from_the_given_value(ladle, other):
    other.create("id INTEGER, changed DATE", *(f"{n}, {{d '2020-01-0{n}'}}" for n in (1, 2, 3)))
    script = ByHint(ladle, other, "--table", "items", *APPEND_BY_TIME, "-m", 1, last_value="2020-01-01")
    script.run()
    assert (ladle.target.ids(), script.last_value[:10]) == ([2, 3], "2020-01-03")
