"""eval, list-tables and list-databases."""

import pytest

from tests.e2e.support.dialects import limited_user, make_items, on, on_servers


@pytest.fixture
def evaluate(ladle, db):
    return lambda sql, **how: ladle.run("eval", *db.connect_args(), "-e", sql, **how)


@on_servers
def test_eval_prints_sqoops_table(db, evaluate):
    db.run("CREATE TABLE t (id INT, code VARCHAR(3), price DECIMAL(5,2), note TEXT)")
    db.run("INSERT INTO t VALUES (1, 'é', 1.5, 'longer than twenty characters'), (2, NULL, NULL, '')")
    rule = "-" * 54 + "\n"
    assert evaluate("SELECT * FROM t ORDER BY id", name="sqoop").succeeded().stdout == (
        f"{rule}| id          | code | price   | note                 | \n{rule}"
        "| 1           | é   | 1.50    | longer than twenty characters | \n"
        f"| 2           | (null) | (null)  |                      | \n{rule}"
    )


def test_eval_of_no_rows_still_shows_the_heading(db, evaluate):
    make_items(db, 1)
    lines = evaluate("SELECT id FROM items WHERE id < 0;").succeeded().stdout.splitlines()
    assert [line[:4] for line in lines] == ["----", "| id", "----", "----"]


@on("sqlite")
def test_missing_table_is_named_even_if_it_sounds_like_sqlites_own_advice(db, evaluate):
    make_items(db, 1)
    evaluate("SELECT * FROM [string literal]").failed("no such table: string literal")


@on("sqlite")
def test_old_view_with_a_double_quoted_string_is_imported_as_a_table(ladle, db):
    make_items(db, 2)
    db.run('CREATE VIEW old AS SELECT id FROM items WHERE label <> "none"')
    ladle.load(db, "--table", "old", "-m", 1)
    assert (ladle.target.path / "part-m-00000").read_text() == "1\n2\n"


@on("sqlite")
def test_misspelt_column_is_no_string_even_beside_an_old_view(ladle, db, evaluate):
    make_items(db, 2)
    db.run('CREATE VIEW old AS SELECT id, "constant" AS kind FROM items')
    evaluate('SELECT * FROM old; UPDATE items SET label = "lable"').failed("no such column", "lable")
    for args in (
        ["--table", "old", "--where", '"knid" IS NOT NULL'],
        ["--query", """SELECT id /* it's */, '"', "knid" FROM old WHERE $CONDITIONS"""],
    ):
        ladle.attempt(db, *args, "-m", 1).failed("no such column", "knid")
    query = """SELECT "id" + 1, '"a"' AS "b`", "kind" AS "c""d" FROM "old" WHERE "id" = 1 AND $CONDITIONS"""
    ladle.load(db, "--query", query, "-m", 1, "--as-jsonfile")
    assert '"constant"' in next(ladle.target.path.glob("part-*")).read_text()


def test_eval_commits_and_counts_the_rows_matched(db, evaluate):
    make_items(db, 5)
    result = evaluate("UPDATE items SET label = CASE id WHEN 1 THEN label ELSE 'x' END WHERE id < 4", name="sqoop")
    assert "INFO tool.EvalSqlTool: 3 row(s) updated." in result.succeeded().stderr
    assert result.stdout == ""
    assert int(db.query("SELECT count(*) FROM items WHERE label = 'x'")[0][0]) == 2


def test_eval_that_fails_while_fetching_exits_1(db, sql, evaluate):
    make_items(db, 5)
    evaluate(f"SELECT CASE WHEN id = 4 THEN {sql.fails} ELSE 0 END FROM items ORDER BY id").failed(sql.failure)


@on("postgres", "sqlite")
def test_eval_of_several_statements_is_all_or_nothing(db, evaluate):
    make_items(db, 5)
    evaluate("DELETE FROM items WHERE id = 1; DELETE FROM nowhere").failed("nowhere")
    evaluate("DELETE FROM items WHERE id = 2; DELETE FROM items WHERE id = 3;").succeeded()
    assert sorted(int(row[0]) for row in db.query("SELECT id FROM items")) == [1, 4, 5]


@on("mysql")
def test_eval_calls_a_procedure_and_shows_its_first_result(db, evaluate):
    db.query("CREATE PROCEDURE p() BEGIN SELECT 'first' AS a; SELECT 'second' AS b; END")
    shown = evaluate("CALL p()").succeeded().stdout
    assert "first" in shown
    assert "second" not in shown


@on("postgres")
def test_eval_obeys_row_security_as_any_session_does(ladle, db):
    make_items(db, 5)
    db.run("ALTER TABLE items ENABLE ROW LEVEL SECURITY; CREATE POLICY p ON items USING (id < 3)")
    result = ladle.run("eval", *limited_user(db).connect_args(), "-e", "SELECT count(*) FROM items")
    assert "| 2 " in result.succeeded().stdout


def test_list_tables_prints_a_name_a_line(ladle, db):
    db.run("CREATE TABLE b (id INT); CREATE TABLE a (id INT); CREATE VIEW v AS SELECT id FROM a")
    listed = ladle.run(*db.connect_args(), name="sqoop-list-tables").succeeded().stdout
    assert listed == ("a\nb\n" if db.dialect == "postgres" else "a\nb\nv\n")


@on_servers
def test_list_databases_needs_no_database_on_mysql(ladle, db):
    url = db.url.removesuffix(f"/{db.name}") if db.dialect == "mysql" else db.url
    assert db.name in ladle.run("list-databases", "--connect", url, *db.connect_args()[2:]).succeeded().stdout.split()


@on("sqlite")
def test_extra_arguments_are_refused_where_sqoop_refused_them(ladle, db):
    ladle.run("list-databases", *db.connect_args(), "--", "--schema", "s").failed("after --")
