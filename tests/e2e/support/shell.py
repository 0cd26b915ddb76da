"""Drives the Sqoop 2 shell: with a script, with piped answers, and through the tutorial of 1.99.6."""

import gzip
import re
import subprocess
from contextlib import contextmanager

from rig.server import free_port
from tests.e2e.support.program import PATIENCE_SECONDS, Result, wait_until

WIDGETS = """
    CREATE TABLE widgets (id INT PRIMARY KEY, widget_name VARCHAR(64), price DECIMAL(10,2), design_date DATE,
        version INT, design_comment VARCHAR(100));
    INSERT INTO widgets VALUES (1, 'sprocket', 0.25, '2010-02-10', 1, 'Connects two gizmos'),
        (2, 'gizmo', 4.00, '2009-11-30', 4, NULL),
        (3, 'gadget', 99.99, '1983-08-13', 13, 'Our flagship product')"""
WIDGET_LINES = [
    "1,'sprocket',0.25,'2010-02-10',1,'Connects two gizmos'",
    "2,'gizmo',4.00,'2009-11-30',4,NULL",
    "3,'gadget',99.99,'1983-08-13',13,'Our flagship product'",
]
PROMPT = "sqoop:000> "
FILES_LINK = "create link -c hdfs-connector --name files --link-linkConfig-uri file:///"


def database_link(db):
    options = {"--connect": "connectionString", "--username": "username", "--password": "password"}
    words = [f"--link-linkConfig-{options[word]}" if word in options else word for word in db.connect_args()]
    return f"create link -c generic-jdbc-connector --name db --link-linkConfig-jdbcDriver x.Driver {' '.join(words)}"


def job_line(ladle, name, source="--from-fromJobConfig-tableName widgets"):
    return f"create job -f db -t files --name {name} {source} --to-toJobConfig-outputDirectory {ladle.target.path}"


def stuck_source(sql):
    query = f"SELECT id, {sql.never_ends} AS n FROM widgets WHERE \\${{CONDITIONS}}"
    split = "--from-fromJobConfig-partitionColumn id --driver-throttlingConfig-numExtractors 1"
    return f'--from-fromJobConfig-sql "{query}" {split}'


def run_script(ladle, *lines):
    (ladle.home / "script").write_text("".join(f"{line}\n" for line in lines))
    return ladle.run("script", name="sqoop2-shell")


def pipe(ladle, *lines):
    (ladle.home / "typed").write_text("".join(f"{line}\n" for line in lines))
    with (ladle.home / "typed").open() as typed:
        process = ladle._spawn([], "sqoop2-shell", stdin=typed, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
    return Result(process.returncode, stdout.decode(), stderr.decode())


def table_rows(printed):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in printed.splitlines() if line.startswith("|")]


class Typist:
    """Answers each prompt of a shell on a terminal once it shows."""

    def __init__(self, ladle):
        self.terminal = ladle.start_on_terminal("shell")
        self.seen = 0
        self.expect(PROMPT)

    def expect(self, text):
        """Returns what was shown since the last call, up to the end of `text`."""
        self.terminal.wait_for(rf"(?s)\A.{{{self.seen}}}.*?{re.escape(text)}")
        start, self.seen = self.seen, self.terminal.screen.index(text, self.seen) + len(text)
        return self.terminal.screen[start : self.seen].replace("\r", "")

    def press(self, keys, until):
        self.terminal.type(keys)
        return self.expect(until)

    def command(self, line, answers=()):
        self.terminal.type(line + "\n")
        for prompt, answer in answers:
            self.expect(prompt)
            self.terminal.type(answer + "\n")
        return self.expect("\n") + self.expect(PROMPT)


def follow_tutorial(ladle, db, file_system, directory):
    """Imports the widgets from MySQL, compressed with gzip, as the tutorials for 1.99.6 do."""
    typist = Typist(ladle)
    versions = typist.command("show version -all")
    assert re.search(r"client version:\n  Sqoop 1\.99.*server version:\n  Sqoop 1\.99.*\[v1\]", versions, re.S)
    connectors = {row[1]: row[0] for row in table_rows(typist.command("show connector"))}

    login = [("Username: ", db.user), ("Password: ", db.password), ("entry# ", "")]
    address = [("JDBC Driver Class: ", "com.mysql.jdbc.Driver"), ("JDBC Connection String: ", db.url)]
    created = typist.command(
        f"create link -c {connectors['generic-jdbc-connector']}", [("Name: ", "mysql"), *address, *login]
    )
    assert "New link was successfully created with validation status OK and persistent id 1" in created
    cluster = [("Name: ", "hdfs"), ("HDFS URI: ", file_system), ("Hadoop conf directory: ", "")]
    typist.command(f"create link -c {connectors['hdfs-connector']}", cluster)
    links = {row[1]: row[0] for row in table_rows(typist.command("show link"))}

    answers = {
        "Name": "widgets",
        "Schema name": db.name,
        "Table name": "widgets",
        "Table SQL statement": "",
        "Table column names": "",
        "Partition column name": "id",
        "Null value allowed for the partition column": "",
        "Boundary query": "",
        "Check column": "",
        "Last value": "",
        "Override null value": "",
        "Null value": "",
        "0 : TEXT_FILE\r\n  1 : SEQUENCE_FILE\r\n  2 : PARQUET_FILE\r\nChoose": "0",
        "8 : CUSTOM\r\nChoose": "3",
        "Custom compression format": "",
        "Output directory": directory,
        "Append mode": "",
        "Extractors": "2",
        "Loaders": "",
    }
    form = [(f"{label}: ", answer) for label, answer in answers.items()]
    created = typist.command(f"create job -f {links['mysql']} -t {links['hdfs']}", form)
    assert "New job was successfully created with validation status OK  and persistent id 1" in created

    assert "Submission details\nJob ID: 1\n" in typist.command("start job -j 1")
    status = wait_until(lambda: re.search(r"(?s): (SUCCEEDED|FAILED) .*", typist.command("status job -j 1")), "it ends")
    assert re.search(r"\t\tROWS_READ: 3\n.*Job executed successfully", status[0], re.S), status[0]
    typist.terminal.type(":exit\n")
    assert typist.terminal.wait() == 0
    assert db.password not in typist.terminal.screen


def gzipped_lines(directory):
    files = list(directory.iterdir())
    assert {file.suffix for file in files} == {".gz"}
    return sorted(line for file in files for line in gzip.decompress(file.read_bytes()).decode().splitlines())


@contextmanager
def tutorial_server(ladle):
    """Verifies and starts a server with the tutorial's commands, on a port that is free."""
    ladle.environment["SQOOP_HTTP_PORT"] = str(free_port())
    assert "Verification was successful." in ladle.run("verify", name="sqoop2-tool").succeeded().stdout
    assert "Sqoop2 server started." in ladle.run("start", name="sqoop2-server").succeeded().stdout
    try:
        yield
    finally:
        ladle.run("stop", name="sqoop2-server").succeeded()
