"""The command line, what it prints, and what it says to bad input."""

import re
from dataclasses import replace

import pytest

from tests.e2e.support.dialects import make_items, on, on_servers
from tests.e2e.support.program import wait_until
from tests.e2e.support.proxy import Proxy

TABLE = ["--table", "items"]
QUERY = ["--query", "SELECT id FROM items WHERE $CONDITIONS"]
LOG_LINE = r"[\d/-]+ [\d:,]+ (INFO|WARN|ERROR) [\w.]+: .*"

on_sqlite = on("sqlite")


@pytest.fixture
def items(db):
    make_items(db, 1000)
    return db


@on_sqlite
@pytest.mark.parametrize(
    "args",
    [
        ["-table", "items", "-num-mappers", "2"],
        ["--table=items", "-m2"],
        ["--table", '"items"', "--m=2"],
        ["--table", "items", "--table", "ignored", "-m", "2", "-m", "5"],
        ["-e", "SELECT id FROM items WHERE $CONDITIONS", "--split-by", "id", "-m", "2"],
    ],
)
def test_options_are_spelled_as_in_sqoop(ladle, items, args):
    output = ladle.load(items, *args)
    assert output.ids() == list(range(1, 1001))
    assert len(output.parts) == 2


@on_sqlite
def test_options_file_can_supply_the_tool_and_continue_lines(ladle, items):
    (ladle.home / "job").write_text("# nightly\nimport\n\n  --table\n'items'\n--where\nid < 3 \\\n  OR id = 9\n")
    ladle.run("--options-file", "job", *ladle.import_args(items)[1:]).succeeded()
    assert ladle.target.ids() == [1, 2, 9]


@on_sqlite
def test_link_named_for_the_tool_needs_no_tool_argument(ladle, items):
    ladle.run(*ladle.import_args(items, *TABLE)[1:], name="sqoop-import").succeeded()
    assert len(ladle.target.ids()) == 1000


def test_help_lists_sqoops_options_and_ours(ladle):
    usage = ladle.run("help", "import").succeeded().stdout
    assert {"--connect", "--split-by", "--escaped-by", "--allow-loss", "--time-zone"} <= set(
        re.findall(r"--[\w-]+", usage)
    )


@pytest.mark.parametrize(
    ("args", "mentions"),
    [
        (["--table", "itemz"], ["itemz", "Did you mean 'items'?"]),
        ([*TABLE, "--columns", "id,lable"], ["lable", "Did you mean 'label'?"]),
        ([*TABLE, "--split-by", "idd"], ["idd", "Did you mean 'id'?"]),
        ([*TABLE, "--map-column-java", "lable=String"], ["lable", "Did you mean 'label'?"]),
        ([*TABLE, "--where", "nothing_such = 1"], ["nothing_such"]),
        (["--query", "SELECT id FROM itemz WHERE $CONDITIONS", "-m", "1"], ["itemz"]),
        (["--query", "SELECT id, label AS id FROM items WHERE $CONDITIONS", "-m", "1"], ["'id'"]),
        ([*TABLE, "--split-by", "id", "--boundary-query", "SELECT 1"], ["--boundary-query"]),
    ],
    ids=["table", "column", "split-by", "mapping", "where", "query", "duplicate-column", "boundary-query"],
)
def test_mistake_about_the_database_gives_one_line(ladle, items, args, mentions):
    ladle.attempt(items, *args).failed(*mentions)
    assert ladle.target.surroundings() == {}


@on_sqlite
@pytest.mark.parametrize(
    ("args", "mentions"),
    [
        ([*TABLE, "--split-bye", "id"], ["--split-bye", "Did you mean '--split-by'?"]),
        ([*TABLE, "stray"], ["stray"]),
        (["--table"], ["table"]),
        ([], ["--table", "--query"]),
        ([*TABLE, *QUERY], ["--table", "--query"]),
        (["--query", "SELECT id FROM items", "-m", "1"], ["$CONDITIONS"]),
        (QUERY, ["--split-by"]),
        ([*TABLE, "-m", "two"], ["two"]),
        ([*TABLE, "--warehouse-dir", "house"], ["--target-dir", "--warehouse-dir"]),
        ([*TABLE, "--append", "--delete-target-dir"], ["--append", "--delete-target-dir"]),
        ([*TABLE, "--autoreset-to-one-mapper", "--split-by", "id"], ["--autoreset-to-one-mapper", "--split-by"]),
        ([*TABLE, "--hive-drop-import-delims", "--hive-delims-replacement", " "], ["--hive-drop-import-delims"]),
        ([*TABLE, "--password", "x", "--password-file", "login"], ["--password-file"]),
        ([*TABLE, "--password-file", "no-login"], ["no-login"]),
        ([*TABLE, "--options-file", "no-options"], ["no-options"]),
        ([*TABLE, "--fields-terminated-by", "\\x01"], ["\\x01"]),
        ([*TABLE, "--map-column-java", "id"], ["mapping"]),
        ([*TABLE, "--map-column-java", "id=Strin"], ["Strin"]),
        ([*TABLE, "--allow-loss", "precison"], ["precison", "precision"]),
        ([*TABLE, "--types", "logicl"], ["logicl", "logical"]),
        ([*TABLE, "--time-zone", "Mars/Olympus"], ["Mars/Olympus"]),
        ([*TABLE, "--as-parquetfile", "--compression-codec", "snapy"], ["snapy"]),
    ],
    ids=lambda value: " ".join(value).removeprefix("--table items "),
)
def test_mistake_in_the_options_gives_one_line(ladle, items, args, mentions):
    ladle.attempt(items, *args).failed(*mentions)
    assert ladle.target.surroundings() == {}


@on_sqlite
def test_required_options_are_named_when_missing(ladle, items):
    ladle.run("import", *TABLE).failed("--connect")
    ladle.run("import", *items.connect_args(), *QUERY, "-m", 1).failed("--target-dir")


def test_unknown_tool_gets_a_suggestion(ladle):
    ladle.run("imprt").failed("imprt", "Did you mean 'import'?")


@on_sqlite
def test_target_below_a_plain_file_gives_one_line(ladle, items):
    (ladle.home / "plain").write_text("kept")
    ladle.run("import", *items.connect_args(), *TABLE, "--target-dir", "plain/out").failed("plain")
    assert (ladle.home / "plain").read_text() == "kept"


@on_sqlite
def test_without_a_terminal_ladle_prints_only_a_summary(ladle, items):
    result = ladle.attempt(items, *TABLE)
    assert (result.stdout, result.stderr) == ("", result.summary + "\n")
    assert result.summary.startswith("Imported 1,000 rows ")
    assert f" to {ladle.target.path}" in result.summary


@on_sqlite
def test_sqoop_logs_the_lines_that_scripts_look_for(ladle, items):
    log = ladle.attempt(items, *TABLE, name="sqoop").succeeded().stderr
    assert all(re.fullmatch(LOG_LINE + r"|\t.*", line) for line in log.splitlines()), log
    assert re.search(r"INFO mapreduce.Job: Job job_\w+ completed successfully", log)
    assert "\t\tMap output records=1000\n" in log
    assert "INFO mapreduce.ImportJobBase: Beginning import of items\n" in log
    assert "INFO mapreduce.ImportJobBase: Retrieved 1000 records.\n" in log
    assert re.search(r"Transferred [\d.,]+ KB in [\d.,]+ seconds \([\d.,]+ (bytes|KB|MB|GB)/sec\)", log)


@on_sqlite
def test_sqoop_ends_a_failure_with_its_usual_line(ladle, items):
    result = ladle.attempt(items, "--table", "itemz", name="sqoop")
    assert result.status == 1
    assert re.search("ERROR tool.ImportTool: Import failed: .*itemz", result.stderr.splitlines()[-1])


@on_servers
def test_terminal_shows_rows_rate_and_time_left_and_then_the_summary(ladle, db, sql):
    make_items(db, 100_000)
    with Proxy(replace(db, parameters=sql.no_tls), limit=9_000_000, then="hold") as proxy:
        terminal = ladle.start_on_terminal(*ladle.import_args(proxy.db, *TABLE, "-m", 1))
        for pattern in (r"[1-9][\d,.]*[kKM]? rows", r"\d[kKM]? ?(rows)?/s", r"\d\w* left|ETA"):
            terminal.wait_for(pattern)
        wait_until(proxy.reached_limit.is_set, "the rows are held back")
        assert "Imported" not in terminal.screen
        proxy.release.set()
        assert terminal.wait() == 0
    assert "Imported 100,000 rows" in terminal.screen.splitlines()[-1]


@on_sqlite
def test_more_mappers_than_the_limit_are_lowered_with_a_warning(ladle, items):
    assert "-m must be at most 1024" in ladle.attempt(items, *TABLE, "-m", 1025).succeeded().stderr


def test_command_that_is_no_tool_cannot_be_saved(ladle):
    assert "Did you mean" not in ladle.run("job", "--create", "v", "--", "version").failed("'version'", "not a tool")


@pytest.mark.parametrize(
    "target", [["--kafka-topic", "t", "--kafka-brokers", "b:1"], ["--hbase-table", "t", "--column-family", "f"]]
)
def test_validation_is_refused_where_nothing_is_read_back(ladle, target):
    ladle.run("import", "--connect", "jdbc:sqlite:a.db", *TABLE, *target, "--validate").failed("--validate", target[0])


@pytest.mark.parametrize("form", ["--as-textfile", "--as-parquetfile", "--as-orcfile"])
def test_import_loads_no_library_that_it_does_not_need(ladle, new_database, form):
    with new_database("sqlite") as db:
        db.run("CREATE TABLE items (id INTEGER); INSERT INTO items VALUES (1)")
        loaded = ladle.attempt(db, "--table", "items", form, wrapper=["env", "LD_DEBUG=files"]).succeeded().stderr
    assert "libsqlite3" in loaded
    assert [name for name in ("libarrow", "libaws", "liborc") if name in loaded] == []
