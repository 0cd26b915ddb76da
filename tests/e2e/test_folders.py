"""A folder is read as one version, keeps one layout, and passes its privacy on to what is made from it."""

import os
import signal
import stat
import struct

import pytest

from tests.e2e.support.dialects import insert_rows, make_items, on
from tests.e2e.support.loading import export, export_args, export_from, table_rows
from tests.e2e.support.program import wait_until

ITEMS = ["--table", "items"]
MERGE = ["--incremental", "lastmodified", "--check-column", "changed", "--merge-key", "id"]
pytestmark = on("sqlite")


def has_open(running, folder):
    descriptors = f"/proc/{running.process.pid}/fd"
    return any(os.path.realpath(f"{descriptors}/{name}").startswith(f"{folder}/") for name in os.listdir(descriptors))


@pytest.mark.parametrize("how", ["republished", "rewritten"])
def test_export_has_one_version_of_a_folder_that_changes_under_it(ladle, db, new_database, how):
    make_items(db, 80_000)
    ladle.load(db, *ITEMS, "-m", 4)
    target = ladle.enter_context(new_database("postgres"))
    target.run("CREATE TABLE items (id INT, label TEXT)")
    args = ["--table", "items", "--export-dir", ladle.target.path, "-m", 1, "--max-rows-per-second", 25_000]
    running = ladle.start("export", *target.connect_args(), *args)
    wait_until(lambda: has_open(running, ladle.target.path), "the export reads")
    running.process.send_signal(signal.SIGSTOP)
    if how == "republished":
        db.run("UPDATE items SET label = 'new'")
        ladle.load(db, *ITEMS, "-m", 3, "--delete-target-dir")
    else:
        for part in ladle.target.parts:
            part.write_text("".join(f"{line.split(',')[0]},new\n" for line in part.read_text().splitlines()))
    assert running.signal(signal.SIGCONT).succeeded().retries >= 1
    assert target.query("SELECT COUNT(*), COUNT(DISTINCT id), MAX(label), MIN(label) FROM items") == [
        ("80000", "80000", "new", "new")
    ]


def test_folder_that_a_killed_append_left_half_published_is_not_read(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY", [(1,)])
    ladle.load(db, *ITEMS, "-m", 1)
    workspace = ladle.target.path.with_name(".out.ladle")
    (workspace / "new").mkdir(parents=True)
    (workspace / "journal").write_text("ladle append 1\npart-m-00001")
    (ladle.target.path / "part-m-00001").write_text("2\n")
    ladle.run("cat", ladle.target.path).failed("only some of its files", "run that job again")
    assert ladle.load(db, *ITEMS, "-m", 1, "--append").ids() == [1, 1]


def test_text_is_not_added_to_text_with_other_columns(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY, email TEXT", [(1, "a@x")])
    ladle.load(db, *ITEMS)
    db.run("ALTER TABLE items RENAME email TO city")
    ladle.attempt(db, *ITEMS, "--append").failed("field 2 is now 'city'", "-D ladle.columns.renamed=true")
    assert ladle.target.ids() == [1]
    ladle.run("import", "-D", "ladle.columns.renamed=true", *ladle.import_args(db, *ITEMS, "--append")[1:]).succeeded()
    assert ladle.load(db, *ITEMS, "--append").ids() == [1, 1, 1]


def access(path):
    return stat.S_IMODE(path.stat().st_mode), path.stat().st_gid


def another_group():
    return 12345 if os.getuid() == 0 else os.getgroups()[-1]


@pytest.fixture
def changing(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY, changed DATETIME", [(1, "2020-01-01 00:00:00"), (2, "2020-01-01 00:00:00")])
    ladle.load(db, *ITEMS)
    return db


@pytest.mark.parametrize("mode", [0o700, 0o2750])
@pytest.mark.parametrize("how", [["--delete-target-dir"], ["--append"], MERGE, ["--append", "--validate"]])
def test_folder_keeps_its_mode_and_group(ladle, changing, mode, how):
    os.chown(ladle.target.path, -1, another_group())
    ladle.target.path.chmod(mode)
    before = {part.stat().st_ino for part in ladle.target.parts}
    ladle.load(changing, *ITEMS, *how)
    assert access(ladle.target.path) == (mode, another_group())
    group = another_group() if mode & stat.S_ISGID else os.getgid()
    assert {part.stat().st_gid for part in ladle.target.parts if part.stat().st_ino not in before} == {group}


@pytest.mark.parametrize("how", [["--delete-target-dir"], ["--append"], MERGE])
def test_new_files_are_as_private_as_the_old(ladle, changing, how):
    for part in ladle.target.parts:
        os.chown(part, -1, another_group())
        part.chmod(0o640)
    assert {access(part) for part in ladle.load(changing, *ITEMS, *how).parts} == {(0o640, another_group())}


def test_folder_keeps_its_acls_and_new_files_inherit_them(ladle, changing):
    # The owner, user 12345, the group, the mask and the others.
    entries = [(1, 7, -1), (2, 5, 12345), (4, 0, -1), (16, 5, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    names = ["system.posix_acl_access", "system.posix_acl_default"]
    for name in names:
        os.setxattr(ladle.target.path, name, acl)
    ladle.load(changing, *ITEMS, "--delete-target-dir")
    assert [os.getxattr(ladle.target.path, name) for name in names] == [acl, acl]
    assert struct.pack("<HHi", *entries[1]) in os.getxattr(ladle.target.parts[0], names[0])


def test_merged_folder_and_rejects_are_as_private_as_their_input(ladle, changing):
    ladle.target.path.chmod(0o700)
    newer = ladle.home / "newer"
    newer.mkdir()
    (newer / "part-m-00000").write_text("1,2021-01-01 00:00:00.0\n")
    folders = ["--onto", ladle.target.path, "--new-data", newer, "--target-dir", "merged"]
    ladle.run("merge", *folders, "--merge-key", "c1").succeeded()
    assert access(ladle.home / "merged")[0] == 0o700
    export_from(ladle, changing, ladle.target.path, "--rejects", "bad").succeeded()
    assert [access(ladle.home / name)[0] for name in ["bad", "bad.reasons"]] == [0o600, 0o600]


@pytest.mark.parametrize("option", ["--rejects", "--report"])
def test_output_that_names_an_input_is_refused(ladle, db, option):
    db.run("CREATE TABLE items (id INT)")
    args = export_args(ladle, db, {"in.txt": "1\nbad\n"})
    file = ladle.target.path / "in.txt"
    (ladle.home / "link").symlink_to(file)
    for output in [file, "link", db.connect_args()[1].removeprefix("jdbc:sqlite:")]:
        ladle.run(*args, option, output).failed(option)
        export_from(ladle, db, file, option, output).failed(option)
    assert (file.read_text(), table_rows(db)) == ("1\nbad\n", [])
    export(ladle, db, "1\n", option, "elsewhere").succeeded()


def test_target_that_holds_the_database_is_not_deleted(ladle, db):
    make_items(db, 1)
    folder = os.path.dirname(db.connect_args()[1].removeprefix("jdbc:sqlite:"))
    ladle.run("import", *db.connect_args(), *ITEMS, "--target-dir", folder, "--delete-target-dir").failed("--connect")
    assert len(table_rows(db)) == 1
