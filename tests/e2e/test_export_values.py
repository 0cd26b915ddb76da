"""Nothing is rounded, cut or coerced on its way into a table without the user's consent."""

import random
import re
from dataclasses import replace
from decimal import Decimal

import pytest

from rig import MariaDb, mysql_flavour
from tests.e2e.support.dialects import major_version, on, on_servers
from tests.e2e.support.loading import export, table_rows

SERVERS = ("postgres", "mysql")
ALL = (*SERVERS, "sqlite")
WITH_ANY_SCALE = ["postgres"] if major_version("postgres") >= 15 else []


def cases(*rows):
    return [(dialect, *row[1:]) for row in rows for dialect in row[0]]


@pytest.mark.parametrize(
    ("dialect", "sql_type", "text", "kind"),
    cases(
        (ALL, "INTEGER", "1.5", "precision"),
        (ALL, "INTEGER", "abc", ""),
        (ALL, "BIGINT", "9223372036854775808", "range"),
        (ALL, "DATE", "2023-02-29", ""),
        (ALL, "DATE", "2024-01-01 10:00:00", "precision"),
        (ALL, "DOUBLE PRECISION", "9007199254740993", "precision"),
        (ALL, "BOOLEAN", "maybe", ""),
        (SERVERS, "SMALLINT", "32768", "range"),
        (SERVERS, "DECIMAL(5,2)", "1.005", "precision"),
        (SERVERS, "DECIMAL(5,2)", "999.995", "range"),
        (SERVERS, "DECIMAL(5,2)", "403.7100000000001", None),
        (SERVERS, "DECIMAL(25,2)", "403.71000000000000000001", "precision"),
        (SERVERS, "TIME(0)", "00:00:00.6", "precision"),
        (SERVERS, "VARCHAR(3)", "ab  ", "range"),
        (SERVERS, "VARCHAR(3)", "😀😀😀", None),
        (SERVERS, "FLOAT(24)", "16777217", "precision"),
        (SERVERS, "FLOAT(24)", "0.1234567891", "precision"),
        (SERVERS, "FLOAT(24)", "1e39", "range"),
        (["postgres"], "timestamp", "2024-01-01 10:00:00+02", "precision"),
        (WITH_ANY_SCALE, "numeric(5,-3)", "1500", "precision"),
        (WITH_ANY_SCALE, "numeric(3,6)", "0.001", "range"),
        (["postgres"], "money", "1.234", "precision"),
        (["postgres"], "uuid", "1234", ""),
        (["mysql"], "TINYINT UNSIGNED", "-1", "range"),
        (["mysql"], "DATETIME(3)", "2024-01-01 00:00:00.0005", "precision"),
        (["mysql"], "DOUBLE(8,2)", "1.234", "precision"),
        (["mysql"], "DOUBLE", "NaN", ""),
        (["mysql"], "YEAR", "24", ""),
        (["mysql"], "ENUM('a','b')", "2", ""),
        (["sqlite"], "DECIMAL(30,5)", "1234567890123456.789", ""),
        (["sqlite"], "REAL", "NaN", ""),
        (["sqlite"], "STRING", "007", ""),
        (["sqlite"], "NUM", "1234567890123456.789", ""),
    ),
)
def test_value_that_would_change_stops_the_job_and_names_its_place(ladle, db, sql_type, text, kind):
    db.run(f"CREATE TABLE items (id INTEGER, v {sql_type})")
    result = export(ladle, db, f"1,null\n2,{text}\n")
    if kind is None:
        assert len(table_rows(db)) == 2, result.stderr
        return
    line = result.failed("line 2 of", "part-m-00000", "column 'v'", text)
    assert f"--allow-loss {kind}" in line if kind else "--allow-loss" not in line
    assert table_rows(db) == []


@on("mysql")
@pytest.mark.parametrize("local_infile", [0, 1])
@pytest.mark.parametrize(
    ("sql_type", "text"),
    [
        ("VARCHAR(9) CHARACTER SET latin1", "中"),
        ("ENUM('a')", "b"),
        ("TINYTEXT", "x" * 256),
        ("TIMESTAMP NULL", "1960-01-01"),
    ],
)
def test_what_only_the_server_notices_is_an_error_even_in_a_lax_mode(ladle, db, sql_type, text, local_infile):
    db.run(f"CREATE TABLE items (id INTEGER, v {sql_type}); SET GLOBAL local_infile = {local_infile}")
    lax = replace(db, parameters="sessionVariables=sql_mode=''")
    assert re.search("['`]v['`]", export(ladle, lax, f"1,null\n2,{text}\n").failed("line 2 of"))
    assert table_rows(db) == []


@on_servers
def test_spellings_that_mean_the_same_are_taken(ladle, db):
    db.run("CREATE TABLE items (n INTEGER, d DECIMAL(7,2), f FLOAT(24), b BOOLEAN)")
    export(ladle, db, " +1 ,403.71000000000004,0.10000000149011612,Yes\n2.0,1e2,-0.5,F\n3e0,-.5,7,1\n").succeeded()
    truth = {"postgres": "tf", "mysql": "10"}[db.dialect]
    assert [(n, d, b) for n, d, _, b in table_rows(db)] == [
        ("1", "403.71", truth[0]),
        ("2", "100.00", truth[1]),
        ("3", "-0.50", truth[0]),
    ]


@on_servers
def test_allowed_precision_loss_rounds_half_up_and_is_counted(ladle, db):
    db.run("CREATE TABLE items (n INTEGER, d DECIMAL(5,2), t TIME(0))")
    result = export(ladle, db, "1.5,-1.005,00:00:00.6\n2.4,9.999,00:00:00.4\n", "--allow-loss", "precision").succeeded()
    assert sorted(table_rows(db)) == [("2", "-1.01", "00:00:01"), ("2", "10.00", "00:00:00")]
    assert "2 values in column 'd' (precision)" in result.stderr


@on_servers
def test_decimals_of_every_scale_and_size_keep_every_digit(ladle, db):
    rng = random.Random(4)
    sizes = [
        (precision, scale)
        for precision in (1, 4, 5, 9, 18, 19, 38, 65)
        for scale in (0, 1, 3, 4, 5, 30)
        if scale <= precision
    ]
    db.run(f"CREATE TABLE items (id INTEGER, {', '.join(f'c{p}_{s} DECIMAL({p},{s})' for p, s in sizes)})")

    def number(precision, scale):
        digits = "".join(rng.choices("0000123456789", k=rng.randint(1, precision)))
        return f"{Decimal(f'{rng.choice("+-") if int(digits) else ""}{digits}e-{scale}'):f}"

    rows = [(str(n), *(number(*size) for size in sizes)) for n in range(200)]
    export(ladle, db, "".join(",".join(row) + "\n" for row in rows)).succeeded()
    assert table_rows(db) == rows


@on("mysql")
@pytest.mark.parametrize("local_infile", [0, 1])
def test_instant_is_kept_and_defaults_see_the_sessions_zone(ladle, db, local_infile):
    db.run("CREATE TABLE items (at TIMESTAMP(6) NULL, zone VARCHAR(9))")
    db.query("CREATE TRIGGER z BEFORE INSERT ON items FOR EACH ROW SET NEW.zone = @@time_zone")
    db.run(f"SET GLOBAL local_infile = {local_infile}")
    tokyo = replace(db, parameters="sessionVariables=time_zone='%2B09:00'")
    export(ladle, tokyo, "1970-01-02 00:00:00.5\nnull\n", "--columns", "at").succeeded()
    assert db.query("SELECT UNIX_TIMESTAMP(at), zone FROM items ORDER BY 1") == [
        (None, "+09:00"),
        ("86400.500000", "+09:00"),
    ]


@on("mysql")
def test_json_number_that_mysql_would_round_stops_the_job(ladle, db):
    db.run("CREATE TABLE items (doc JSON)")
    kept = '[0.30000000000000004, 18446744073709551615, "\\"1.234567890123456789012"]'
    export(ladle, db, kept + "\n", "--input-fields-terminated-by", "|").succeeded()
    assert table_rows(db) == [(kept,)]
    rounded = export(ladle, db, "[1.234567890123456789012]\n")
    if mysql_flavour() is MariaDb:  # Its JSON is text.
        rounded.succeeded()
    else:
        rounded.stopped("doc", "precision")


@on("postgres")
@pytest.mark.parametrize("options", [[], ["--update-key", "id"]])
def test_value_that_only_the_server_can_judge_is_blamed_on_its_line_and_column(ladle, db, options):
    db.run("CREATE TABLE items (id INTEGER, address INET)")
    export(ladle, db, "1,10.0.0.1\n2,nowhere\n", *options).failed("line 2", "column 'address'")


@on("sqlite")
def test_a_table_made_from_a_query_takes_the_decimals_and_dates_of_its_source(ladle, db):
    db.run("CREATE TABLE model (id INTEGER, price DECIMAL(8,2), day DATE); CREATE TABLE items AS SELECT * FROM model")
    export(ladle, db, "1,12.50,2024-02-03\n2,3.00,null\n").succeeded()
    assert db.query("SELECT quote(price), quote(day) FROM items") == [("12.5", "'2024-02-03'"), ("3", "NULL")]


@on("sqlite")
def test_another_word_for_null_names_the_option_that_reads_it(ladle, db):
    db.run("CREATE TABLE items (id INTEGER, day DATE)")
    export(ladle, db, "1,N/A\n").failed("--input-null-non-string 'N/A'")
    export(ladle, db, "1,N/A\n", "--input-null-non-string", "N/A").succeeded()
    assert table_rows(db) == [("1", None)]
