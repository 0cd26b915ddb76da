"""import-mainframe, on a server of our own that answers as z/OS does."""

import gzip

import pyarrow.parquet as pq
import pytest

from rig.mainframe import Mainframe


@pytest.fixture
def host():
    with Mainframe() as server:
        yield server


def fetch(ladle, host, name, *args):
    return ladle.run("import-mainframe", *host.options, "--dataset", name, *args, name="sqoop")


def files(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.name != "_SUCCESS"}


def test_each_member_makes_a_file_with_its_lines_as_they_are(ladle, host):
    many = [f"{n:080}" for n in range(20_000)]
    host.put("SALES.DAILY($A#1)", 'a,b "c"  ', "", "null")
    host.put("SALES.DAILY(EMPTY)")
    host.put("SALES.DAILY(LARGE)", *many)
    host.put("SALES.DAILY(NAME)", "last")
    assert "Retrieved 20004 records" in fetch(ladle, host, "SALES.DAILY", "-m", 3).succeeded().stderr
    assert files(ladle.home / "SALES.DAILY") == {
        "$A#1-m-00000": b'a,b "c"  \n\nnull\n',
        "LARGE-m-00002": "".join(f"{line}\n" for line in many).encode(),
        "NAME-m-00000": b"last\n",
    }


@pytest.mark.parametrize("args", [[], ["--null-string", "null"]])
def test_no_line_is_taken_for_null_or_for_several_fields(ladle, host, args):
    lines = ["null", "\\N", "", '"a,b"', "\ufffe", "a\uffffb"]
    host.put("P.D(A)", *(line.encode().decode("latin-1") for line in lines))
    fetch(ladle, host, "P.D", "--validate", *args).succeeded()
    assert files(ladle.home / "P.D") == {"A-m-00000": "".join(f"{line}\n" for line in lines).encode()}


def test_lines_reach_standard_output_as_they_are(ladle, host):
    host.put("P.D(A)", 'a,b "c"', "null", "\\N")
    result = ladle.run("import-mainframe", *host.options, "--dataset", "P.D", "--target-dir", "-").succeeded()
    assert result.stdout == 'a,b "c"\nnull\n\\N\n'


@pytest.mark.parametrize("place", ["disk", "tape", "migrated"])
def test_sequential_data_set_and_last_generation_are_found_wherever_they_lie(ladle, host, place):
    for name in ("FEED.ONE", "FEED.ONE2", "FEED.G0009V00", "FEED.G0010V00", "FEED.G0010V00.COPY"):
        host.put(name, name)
        host.places[name] = place
    fetch(ladle, host, "FEED.ONE", "--datasettype", "s", "--tape", "true", "--target-dir", "s", "-z").succeeded()
    assert gzip.decompress(files(ladle.home / "s")["ONE-m-00000.gz"]) == b"FEED.ONE\n"
    fetch(ladle, host, "FEED", "--datasettype", "g", "--target-dir", "g", "--enclosed-by", '"').succeeded()
    assert files(ladle.home / "g") == {"G0010V00-m-00000": b'"FEED.G0010V00"\n'}


def test_binary_members_arrive_unchanged_also_after_an_empty_or_full_one(ladle, host):
    host.data_sets = {"P.D(A)": [], "P.D(B)": [b"\r\n" * 16378], "P.D(C)": [bytes(range(256))]}
    commands = ["--ftp-commands", " SITE RDW, ,NONSENSE"]
    result = fetch(ladle, host, "P.D", "--as-binaryfile", "--buffersize", 32760, "-m", 1, "-z", *commands).succeeded()
    assert files(ladle.home / "P.D") == {
        "B-m-00000": b"\x7f\xf8\0\0" + b"\r\n" * 16378,
        "C-m-00000": b"\x01\x04\0\0" + bytes(range(256)),
    }
    assert "500 unknown command NONSENSE" in result.stderr


def test_text_beyond_ascii_needs_its_character_set(ladle, host):
    host.put("P.D(A)", "plain", "Zoë £5")
    assert "Line 2 of P.D(A)" in fetch(ladle, host, "P.D").stderr
    fetch(ladle, host, "P.D", "--input-encoding", "ISO-8859-1", "--as-parquetfile").succeeded()
    assert pq.read_table(ladle.home / "P.D").to_pydict() == {"DEFAULT_COLUMN": ["plain", "Zoë £5"]}


@pytest.mark.parametrize("encoding", ["IBM037", "UTF-16"])
def test_character_set_in_which_no_line_would_end_is_refused(ladle, host, encoding):
    host.put("P.D(A)", "even", "size")
    result = ladle.run("import-mainframe", *host.options, "--dataset", "P.D", "--input-encoding", encoding)
    assert (result.status, f"cannot be {encoding}" in result.stderr, host.heard) == (1, True, [])


@pytest.mark.parametrize(("trouble", "mention"), [("locked", "allocated to another job"), ("damaged", "451 Transfer")])
def test_member_that_fails_publishes_nothing(ladle, host, trouble, mention):
    for member in "AB":
        host.put(f"P.D({member})", "line")
    host.places["P.D(B)"] = trouble
    result = fetch(ladle, host, "P.D", "--retries", 0)
    assert (result.status, mention in result.stderr, (ladle.home / "P.D").exists()) == (1, True, False)


def test_missing_data_set_and_wrong_login_are_named(ladle, host):
    assert "No datasets retrieved from NO.SUCH" in fetch(ladle, host, "NO.SUCH").stderr
    ladle.run("import-mainframe", *host.options[:4], "--password", "wrong", "--dataset", "A").failed("530 PASS")
    ladle.run("import-mainframe", *host.options[:2], "--dataset", "A").failed("No datasets")
    assert "USER anonymous" in host.heard


def test_carriage_return_stays_within_its_record(ladle, host):
    host.put("P.D(A)", "a\rb", "c\r")
    assert "line break" in fetch(ladle, host, "P.D").stderr
    fetch(ladle, host, "P.D", "--as-parquetfile").succeeded()
    assert pq.read_table(ladle.home / "P.D").to_pydict() == {"DEFAULT_COLUMN": ["a\rb", "c\r"]}
