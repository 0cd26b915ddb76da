"""The log gives each value of the awkward tables as a copy does."""

import pytest

from tests.e2e.support.awkward import script
from tests.e2e.support.syncs import Sync, entry
from tests.log.support import Capture, on

LIST = {
    "postgres": "SELECT tablename FROM pg_tables WHERE schemaname = 'awkward' AND tablename ~ '^(t_|order$|Odd|订单)'",
    "mysql": """SELECT table_name FROM information_schema.tables
        WHERE table_schema = 'awkward' AND table_name RLIKE '^(t_|order$|Odd|订单)'""",
}
# Each has a value that only the server can give.
COPIED = {"postgres": {"t_doc"}, "mysql": {"t_enum", "t_json", "t_surrogate", "t_vendor"}}


def lines(folder):
    return sorted(line for part in folder.glob("part-*") for line in part.read_bytes().splitlines())


@on("postgres", "mysql", "mariadb")
@pytest.mark.parametrize("form", ["as-parquetfile", "as-jsonfile"])
def test_log_and_copy_give_the_same_values(ladle, new_database, kind, form):
    db = new_database(kind, "awkward")
    db.run(script(db.dialect))
    setup = "SET search_path = awkward;" if kind == "postgres" else "SET sql_mode = 'ALLOW_INVALID_DATES';"
    names = [name for (name,) in db.query(LIST[db.dialect])]
    for n, name in enumerate(names):
        # MySQL 5.7 would not log the first statement under a GTID.
        unlogged = "" if kind == "postgres" else "SET sql_log_bin = OFF;"
        db.run(f"{setup} {unlogged} CREATE TABLE saved{n} AS SELECT * FROM {db.quote(name)}")
        db.run(f"{setup} DELETE FROM {db.quote(name)}")
    tables = [entry(f"awkward.{name}", into=f"t{n}") for n, name in enumerate(names)]
    to = {"warehouse-dir": str(ladle.target.path), form: True}
    capture = Capture(ladle, db, *tables, to=to, allow_loss="all")
    capture.run()
    db.run(setup + "".join(f"INSERT INTO {db.quote(name)} SELECT * FROM saved{n};" for n, name in enumerate(names)))

    def stored():
        if form == "as-jsonfile":
            return {name: lines(capture.lake / f"t{n}") for n, name in enumerate(names)}
        columns = {name: capture.table(f"t{n}") for n, name in enumerate(names)}
        return {
            name: table.sort_by(table.column_names[0]).to_string(preview_cols=99) for name, table in columns.items()
        }

    capture.run()
    assert {names[int(table[1:])] for table in capture.copies()} <= COPIED[db.dialect], capture.copies()
    logged = stored()
    Sync(ladle, db, *tables, to=to, allow_loss="all", name="copy").run()
    for name, copied in stored().items():
        assert logged[name] == copied, name
