"""What every file system must do alike."""

import pytest

from tests.e2e.support import CASES
from tests.e2e.support.dialects import make_items, make_table, waiting_sessions
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT, assert_same_rows
from tests.e2e.support.program import wait_until

TABLE = ["--table", "items"]
FEW_ROWS = [*TABLE, "--where", "id <= 3", "-m", 1]
ALL_IDS = list(range(1, 501))


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, len(ALL_IDS))


def export(store, db, table, *args, source="out"):
    return store.ladle.run(
        "export", *db.connect_args(), "--table", table, "--export-dir", f"{store.uri}/{source}", *args
    )


def merge(store):
    paths = ["--onto", f"{store.uri}/old", "--new-data", f"{store.uri}/new", "--target-dir", f"{store.uri}/out"]
    store.ladle.run("merge", *paths, "--merge-key", "c1").succeeded()


def assert_same_table(db, copy, original):
    assert_same_rows(db.query(f"SELECT * FROM {copy}"), db.query(f"SELECT * FROM {original}"))


@pytest.mark.parametrize("file_format", [TEXT, PARQUET, AVRO, ORC])
def test_import_writes_the_rows_of_a_local_one_and_export_reads_them(store, db, file_format):
    result = store.attempt(db, *TABLE, file_format)
    assert f"to {store.uri}/out " in result.summary
    written = store.dataset()
    written.assert_finished()
    db.run("CREATE TABLE copy AS SELECT * FROM items WHERE 1 = 0")
    export(store, db, "copy").succeeded()
    assert_same_table(db, "copy", "items")
    del store.ladle.environment["HADOOP_CONF_DIR"]
    assert_same_rows(written.rows(), store.ladle.load(db, *TABLE, file_format).rows())


@pytest.mark.parametrize("db", ["mysql"], indirect=True)
def test_large_files_and_large_objects_arrive_whole(store, db):
    make_table(
        db, "id INTEGER PRIMARY KEY, v LONGBLOB", "g, REPEAT(UNHEX(MD5(g)), IF(g = 7, 1100000, 1000))", 300, "wide"
    )
    assert "_lob" in store.load(db, "--table", "wide", "-m", 1).names
    db.run("CREATE TABLE copy (id INTEGER PRIMARY KEY, v LONGBLOB)")
    export(store, db, "copy").succeeded()
    assert db.query("SELECT count(*) FROM copy JOIN wide USING (id, v)") == [("300",)]


def test_existing_target_is_refused_replaced_or_added_to(store, db):
    before = store.load(db, *TABLE, "-m", 3).surroundings()
    store.attempt(db, *TABLE).failed(f"{store.uri}/out already exists")
    assert store.dataset().surroundings() == before
    store.put("out/stray/file", b"x")
    replaced = store.load(db, *FEW_ROWS, "--delete-target-dir")
    replaced.assert_finished()
    assert replaced.ids() == [1, 2, 3]
    appended = store.load(db, *TABLE, "--append")
    appended.assert_finished()
    assert appended.ids() == sorted([1, 2, 3, *ALL_IDS])


def test_file_at_the_target_is_replaced_but_not_added_to(store, db):
    store.put("out", b"file")
    store.attempt(db, *TABLE, "--append").failed("not a directory")
    store.load(db, *TABLE, "--delete-target-dir").assert_finished()


def test_target_leaves_alone_a_neighbour_whose_name_starts_alike(store, db):
    store.put("out2/part-m-00000", b"9\n")
    store.load(db, *TABLE)
    assert store.load(db, *FEW_ROWS, "--delete-target-dir").surroundings()["out2/part-m-00000"] == b"9\n"


@pytest.mark.parametrize("mode", ["--delete-target-dir", "--append"])
def test_failed_import_changes_nothing(store, db, mode):
    before = store.load(db, *FEW_ROWS).surroundings()
    query = "SELECT id, CASE id WHEN 400 THEN 'a,b' END AS label FROM items WHERE $CONDITIONS"
    store.attempt(db, "--query", query, "-m", 1, "--fields-terminated-by", ",", mode).stopped("label", "delimiters")
    assert store.dataset().surroundings() == before


def test_awkward_names_stay_as_they_are(store, db):
    name = "a b+c/d=50%25 & é#?;x"
    store.load(db, *FEW_ROWS, target=name)
    assert store.load(db, *FEW_ROWS, "--append", target=name).ids() == [1, 1, 2, 2, 3, 3]
    db.run("CREATE TABLE copy AS SELECT * FROM items WHERE 1 = 0")
    export(store, db, "copy", source=name).succeeded()
    assert db.query("SELECT count(*) FROM copy") == [(6,)]


def test_appends_at_the_same_time_all_arrive(store, db):
    for running in [store.start(db, *FEW_ROWS, "--append") for _ in range(3)]:
        running.wait().succeeded()
    assert store.dataset().ids() == sorted([1, 2, 3] * 3)
    assert list(store.dataset().path.parent.glob(".*")) == []


def test_warehouse_holds_a_directory_for_each_table(store, db):
    make_table(db, "id INTEGER PRIMARY KEY", "g", 2, "other")
    store.ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", store.uri).succeeded()
    assert (store.dataset("items").ids(), store.dataset("other").ids()) == (ALL_IDS, [1, 2])


def test_cat_reads_a_glob_and_names_what_is_missing(store):
    for name, data in {
        "d=1/part-0": b"1,a\n",
        "d=2/part-0": b"2,b\n",
        "d=2/_hidden": b"3,c\n",
        "e/part-0": b"4,d\n",
    }.items():
        store.put(name, data)
    shown = store.ladle.run("cat", f"{store.uri}/d=*").succeeded().stdout
    assert [letter for letter in "abcd" if f"{letter}\n" in shown.replace(" |", "").replace("|", "")] == ["a", "b"]
    store.ladle.run("cat", f"{store.uri}/absent").failed(f"'{store.uri}/absent'")


def test_rejects_are_kept_and_replace_those_of_an_earlier_run(store, db):
    db.run("CREATE TABLE numbers (n INTEGER)")
    store.put("out/part-0", b"1\nbad\n3\n")
    store.put("rejected", b"earlier\n")
    result = export(store, db, "numbers", "--max-rejects", 1, "--rejects", f"{store.uri}/rejected").succeeded()
    assert f"{store.uri}/rejected" in result.stderr
    files = store.dataset().surroundings()
    assert (files["rejected"], sorted(files)) == (b"bad\n", ["out", "out/part-0", "rejected", "rejected.reasons"])


def test_merge_joins_two_directories(store):
    store.put("old/part-m-00000", b"1,old\n2,old\n")
    store.put("new/part-m-00000", b"2,new\n3,new\n")
    merge(store)
    assert sorted(store.dataset().rows()) == [("1", "old"), ("2", "new"), ("3", "new")]


def test_merge_brings_along_a_long_file_that_it_does_not_change(store):
    long = b"".join(b"%d,%s\n" % (key, b"x" * 1000) for key in range(10, 9000))
    for name, data in {
        "old/part-m-00000": long,
        "old/part-m-00001": b"1,old\n",
        "new/part-m-00000": b"1,new\n",
    }.items():
        store.put(name, data)
    merge(store)
    assert sorted(store.dataset().bytes().splitlines()) == sorted([b"1,new", *long.splitlines()])


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_password_comes_from_a_file_or_a_credential_store(store, db):
    def log_in(user, *password):
        return store.ladle.run("list-tables", *password[:-2], "--connect", db.url, "--username", user, *password[-2:])

    store.put("password", f"{db.password}\n".encode())
    assert log_in(db.user, "--password-file", f"{store.uri}/password").succeeded().stdout == "items\n"
    log_in(db.user, "--password-file", f"{store.uri}/absent").failed(f"'{store.uri}/absent'")

    store.put("keys.jceks", (CASES / "credential-stores" / "default.jceks").read_bytes())
    user = f"vault{abs(hash(store.uri))}"
    db.run(f"CREATE ROLE {user} LOGIN PASSWORD 'AES'")
    provider = store.uri.replace("://", "@") if "://" in store.uri else f"file{store.uri}"
    providers = f"-Dhadoop.security.credential.provider.path=jceks://{provider}/keys.jceks"
    log_in(user, providers, "--password-alias", "warehouse").succeeded()


def test_text_is_not_added_to_text_with_other_columns(store, db):
    store.load(db, *FEW_ROWS)
    store.load(db, *FEW_ROWS, "--append")
    db.run("ALTER TABLE items RENAME label TO city")
    store.attempt(db, *FEW_ROWS, "--append").failed("field 2 is now 'city'")


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_export_starts_over_when_its_folder_is_published_anew(store, db):
    make_table(db, "id INTEGER PRIMARY KEY, label TEXT", "g, 'old'", 80_000, name="many")
    db.run("CREATE TABLE copy (id INTEGER, label TEXT)")
    store.load(db, "--table", "many")
    db.run("UPDATE many SET label = 'new'")
    with db.session() as gate:
        gate.run("BEGIN; LOCK TABLE copy")
        options = ["--table", "copy", "--export-dir", f"{store.uri}/out", "-m", 1]
        running = store.ladle.start("export", *db.connect_args(), *options)
        wait_until(lambda: waiting_sessions(db), "the export has listed its files")
        store.load(db, "--table", "many", "-m", 3, "--delete-target-dir")
    assert running.wait().succeeded().retries == 1
    assert_same_table(db, "copy", "many")
