"""The Sqoop 2 shell against a real server: scripts, piped answers, and a terminal."""

import re
import socket
import stat

import pytest

from rig.certificates import issue_certificates
from rig.server import free_port
from tests.e2e.support.dialects import on, stuck_sessions
from tests.e2e.support.program import PATIENCE_SECONDS, wait_until
from tests.e2e.support.shell import (
    FILES_LINK,
    PROMPT,
    WIDGET_LINES,
    WIDGETS,
    Typist,
    database_link,
    follow_tutorial,
    gzipped_lines,
    job_line,
    pipe,
    run_script,
    stuck_source,
    table_rows,
    tutorial_server,
)

on_sqlite = on("sqlite")


def lines_in(directory):
    return sorted(line for file in directory.iterdir() for line in file.read_text().splitlines())


@on("mysql")
def test_tutorial_of_1_99_6_works_as_typed(ladle, db):
    db.run(WIDGETS)
    with tutorial_server(ladle):
        follow_tutorial(ladle, db, "file:///", str(ladle.target.path))
    assert gzipped_lines(ladle.target.path) == WIDGET_LINES


@on("postgres")
def test_script_creates_and_runs_a_job_and_echoes_no_password(ladle, db, server):
    db.run(WIDGETS)
    job = job_line(ladle, "'a b/c%20+é'") + " --to-toJobConfig-overrideNullValue --to-toJobConfig-nullValue \\N"
    result = run_script(
        ladle, "# nightly", "", database_link(db), FILES_LINK, job, "start job -n 'a b/c%20+é' -s"
    ).succeeded()
    assert f"{PROMPT}{database_link(db).replace(db.password, '********')}\n" in result.stdout
    assert "New job was successfully created with validation status OK  and name a b/c%20+é\n" in result.stdout
    assert re.search(r"Job Name: a b/c%20\+é\n.*: SUCCEEDED \n.*ROWS_WRITTEN: 3\nJob executed", result.stdout, re.S)
    assert lines_in(ladle.target.path) == [line.replace("NULL", "\\N") for line in WIDGET_LINES]

    # An update keeps the password, and every input that it does not name.
    update = "update job -j 1 -- --name two --from-fromJobConfig-columns 'id, version'"
    update += f" --to-toJobConfig-outputDirectory {ladle.home}/b"
    renamed = "update link -n db --name source --link-linkConfig-fetchSize 5"
    shown = run_script(ladle, renamed, update, "start job -n two -s", "show job -n two", "show link -l 1").succeeded()
    assert lines_in(ladle.home / "b") == ["1,1", "2,4", "3,13"]
    for line in ("From link: source", "    Override null value: true", "    Password: ", "    Fetch Size: 5"):
        assert line in shown.stdout.splitlines()


@on_sqlite
def test_script_stops_at_the_first_failure_with_status_1(ladle, db, server):
    run_script(ladle, database_link(db), FILES_LINK, job_line(ladle, "j")).succeeded()
    for line, *mentions in [
        ("start job -n j -s", "Job j failed", "does not exist"),
        ("start job -n absent", "absent"),
        ("delete link -n db", "db"),
        ("update job -n j --to-toJobConfig-outputDirectory ''", "not saved", "--to-toJobConfig-outputDirectory"),
        ("update job -n j --to-toJobConfig-outputFormat ORC", "TEXT_FILE, SEQUENCE_FILE"),
        ("update job -n j --from-fromJobConfig-tablename t", "Did you mean '--from-fromJobConfig-tableName'"),
        ("show jobs", "Did you mean 'job'"),
    ]:
        run_script(ladle, line, "delete job -n j").failed(*mentions)
    assert ": FAILED \nException: " in run_script(ladle, "status job -n j").succeeded().stdout
    ladle.run("absent", name="sqoop2-shell").failed("Cannot read 'absent'")


@on_sqlite
def test_commands_take_a_name_or_an_id_and_tables_follow_the_version(ladle, db, server):
    db.run(WIDGETS)
    setup = [database_link(db), FILES_LINK, job_line(ladle, "j"), "clone job -j 1 --name 1", "disable job -j 1"]
    shown = run_script(ladle, *setup, "show job").succeeded().stdout
    ends = ["db (generic-jdbc-connector)", "files (hdfs-connector)"]
    assert table_rows(shown)[1:] == [["1", "j", *ends, "true"], ["2", "1", *ends, "false"]]
    run_script(ladle, "start job -j 2").failed("disabled")
    shown = run_script(ladle, "\\en job -j 2", "start job -j 2 -s", "show submission -j 2").succeeded().stdout
    assert [(row[0], row[2]) for row in table_rows(shown)] == [("Job Id", "Status"), ("2", "SUCCEEDED")]

    (ladle.home / ".sqoop2rc").write_text("set option --name version --value 1.99.7\n")
    assert run_script(ladle, "show link").succeeded().stdout.splitlines()[-6:] == [
        "+-------+------------------------+---------+",
        "| Name  |     Connector Name     | Enabled |",
        "+-------+------------------------+---------+",
        "| db    | generic-jdbc-connector | true    |",
        "| files | hdfs-connector         | true    |",
        "+-------+------------------------+---------+",
    ]
    shown = (
        run_script(ladle, "show connector --all", "show driver", "show submission -d", "show role").succeeded().stdout
    )
    assert "Option: --from-incremental-lastImportedDate" in shown
    assert "Option: --driver-throttlingConfig-numLoaders" in shown


def test_lines_may_end_in_any_way(ladle):
    for end in ("\n", "\r\n", "\r"):
        lines = ["\ufeff# first", "set option -n poll-timeout -v 5", "", "show option -n poll-timeout"]
        (ladle.home / "script").write_bytes(end.join(lines).encode())
        assert ladle.run("shell", "script").succeeded().stdout.endswith("\nPoll-timeout = 5\n")


def test_time_is_taken_in_iso_8601(ladle, server):
    ladle.environment["TZ"] = "EST5"
    job = "create job -f files -t files --name j --from-fromJobConfig-inputDirectory /a"
    job += " --to-toJobConfig-outputDirectory /b"
    run_script(ladle, FILES_LINK, job).succeeded()
    update = "update job -n j --from-incremental-lastImportedDate"
    for given in ("2024-05-01T17:00:00.5+02:00", "2024-05-01T15:00:00Z", "'2024-05-01 10:00'", "1714575600000"):
        shown = run_script(ladle, f"{update} {given}", "show job -n j", f"{update} ''").succeeded().stdout
        assert "Last imported date: 2024-05-01 10:00:00 EST" in shown
    run_script(ladle, f"{update} 2024-02-30").failed("takes a time")


@on("postgres")
def test_piped_answers_follow_the_order_of_1_99_7_when_names_are_used(ladle, db, server):
    db.run(WIDGETS)
    link = [
        "db",
        "org.postgresql.Driver",
        db.url,
        db.user,
        db.password,
        "",
        "a=1",
        "ApplicationName='x y'",
        "a",
        "",
        " ",
    ]
    files = ["files", "file:///", "", f"fs.s3a.secret.key={db.password}", ""]
    source = ["", "widgets", "", "id", "price", "", "id", "", "", "", ""]
    target = ["", "", "0", "0", "", ladle.target.path, ""]
    result = pipe(
        ladle,
        *("create link -c generic-jdbc-connector", *link, "create link -c hdfs-connector", *files),
        *("create job -f db -t files", "", "j", *source, *target, "many", "1", "", ""),
        "start job -n j -s",
    ).succeeded()
    assert db.password not in result.stdout
    assert "There are currently 1 values in the map:\nApplicationName = x y\nentry# " in result.stdout
    assert "Extractors: many\nError message: It takes a whole number.\nExtractors: 1\n" in result.stdout
    assert lines_in(ladle.target.path) == ["1,0.25", "2,4.00", "3,99.99"]


@pytest.mark.parametrize(("answers", "saved"), [(["yes"], "true"), (["perhaps", "No"], "false")])
def test_answer_to_a_question_of_true_or_false_is_understood_or_asked_again(ladle, server, answers, saved):
    source = ["in", "", "", "0", ""]
    target = ["", "", "0", "0", "", "out", *answers]
    create = ["create job -f files -t files", "j", *source, *target, "", "", ""]
    assert f"Append mode: {saved}" in pipe(ladle, FILES_LINK, *create, "show job -n j").succeeded().stdout


def test_pipe_goes_on_after_a_failure_but_never_takes_answers_for_commands(ladle, server):
    result = pipe(ladle, "delete job -n absent", "create link -c 3", "", "file:///", "", "create link -c 9", "hunter2")
    assert (result.status, "hunter2" in result.stdout + result.stderr) == (1, False)
    pipe(ladle, "create link -c 3", "cut short").failed("nothing was saved")
    assert [row[1] for row in table_rows(pipe(ladle, "show link", "exit", "nonsense").succeeded().stdout)] == [
        "Name",
        "link-1",
    ]


def test_form_comes_again_with_its_answers_and_the_error_in_place(ladle, server):
    typist = Typist(ladle)
    typist.press("create link -c hdfs-connector\n", "Name: ")
    typist.press("füße\n", "URI: ")
    typist.press("file:///\n", "Conf directory: ")
    typist.press("/absent\n", "entry# ")
    assert "please revise your input" in typist.press("\n", "Name: füße")
    typist.press("\n", "URI: file:///")
    assert "Error message: The server has no directory" in typist.press("\n", "Conf directory: /absent")
    typist.press("\x15\n", "entry# ")
    assert "status OK and name füße" in typist.press("\n", PROMPT)

    typist.press("update link -n füße\n", "Name: füße")
    typist.press("2\n", "URI: ")
    typist.press("\x03", PROMPT)
    assert table_rows(typist.command("show link"))[1][1] == "füße"


def test_terminal_completes_words_and_keeps_a_history_without_secrets(ladle, server):
    typist = Typist(ladle)
    typist.command(
        f"{FILES_LINK.replace('files', "'my files'")} --link-linkConfig-configOverrides fs.s3a.secret.key=hunter2"
    )
    typist.command("hunter2")
    typist.press("create link -c 1\n", "Name: ")
    for answer, prompt in [("answered", "Class: "), ("c", "String: "), ("jdbc:x", "Username: "), ("u", "Password: ")]:
        typist.press(answer + "\n", prompt)
    assert typist.press("hunter2é\x7f\n", "entry# ").startswith("********\b \b\n")
    typist.press("\x03", PROMPT)

    assert "link with id 1 and name my files" in typist.command("sh\tl\t--n\tm\t")
    assert "start  status  stop" in typist.press("st\t", PROMPT + "st")
    assert "successfully updated" in typist.command("\x15update link -l 1 --link-linkConfig-u\tfile:///tmp")
    typist.press("abandoned", "abandoned")
    typist.press("\x03", PROMPT)
    typist.terminal.type("\x04")
    assert typist.terminal.wait() == 0

    history = ladle.home / ".ladle" / "shell_history"
    assert stat.S_IMODE(history.stat().st_mode) == 0o600
    assert not re.search("hunter2|answered|abandoned", history.read_text())
    again = Typist(ladle)
    again.press("\x1b[A", "file:///tmp")
    assert "successfully updated" in again.press("\n", PROMPT)
    assert "1  create link -c 1\n" in again.command(":history")


@pytest.mark.parametrize("keys", ["show link --name \t", "show link\n"], ids=["completing", "running"])
def test_ctrl_c_is_not_lost_while_the_shell_is_busy(ladle, keys):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        typist = Typist(ladle)
        typist.command(f"set server --host 127.0.0.1 --port {listener.getsockname()[1]}")
        typist.terminal.type(keys)
        request, _ = listener.accept()
        with request:
            request.recv(65536)
            typist.terminal.type("\x03")
            if keys.endswith("\n"):
                typist.expect("^C")
            request.sendall(b'HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\n{"links":[]}')
            typist.expect(PROMPT)
    assert "Verbose = false" in typist.press("show option\n", "Poll-timeout")


@on("postgres")
def test_interrupting_the_wait_leaves_the_job_running_until_it_is_stopped(ladle, db, sql, server):
    db.run(WIDGETS)
    run_script(ladle, database_link(db), FILES_LINK, job_line(ladle, "j", stuck_source(sql))).succeeded()
    typist = Typist(ladle)
    typist.press("start job -n j -s\n", "RUNNING")
    wait_until(lambda: stuck_sessions(db), "the query is stuck")
    assert "The job goes on" in typist.press("\x03", PROMPT)
    assert "RUNNING" in typist.command("status job -n j")
    assert ": FAILED " in typist.command("stop job -n j")
    assert not ladle.target.surroundings()


def test_token_comes_from_its_file_and_a_missing_server_is_named(ladle, server):
    ladle.environment["LADLE_HOME"] = str(ladle.home / "elsewhere")
    run_script(ladle, "show version --server", "show link").failed("demands a token", "LADLE_SERVER_TOKEN_FILE")
    ladle.environment["LADLE_SERVER_TOKEN_FILE"] = "token"
    (ladle.home / "token").write_text("0123abcd\n")
    run_script(ladle, "show link").failed("refuses the token in 'token'")
    (ladle.home / "token").write_text(server.token + "\n")
    ladle.environment["SQOOP2_PORT"] = str(unused := free_port())
    run_script(ladle, "show link").failed(f"No answer from http://127.0.0.1:{unused}")
    for server_options in (f"--url http://127.0.0.1:{server.port}/sqoop/", f"-h 127.0.0.1 -p {server.port} -w sqoop"):
        run_script(ladle, f"set server {server_options}", "show link").succeeded()


def test_server_with_tls_must_be_trusted(ladle, idle):
    certificates = issue_certificates(ladle.home)
    (ladle.home / "both.pem").write_text(certificates.certificate.read_text() + certificates.key.read_text())
    tls = "org.apache.sqoop.security.tls"
    server = idle.start({f"{tls}.enabled": "true", f"{tls}.keystore": ladle.home / "both.pem"})
    choose = f"set server --host 127.0.0.1 --port {server.port} --tls"
    run_script(ladle, choose, "show link").failed("certificate")
    run_script(ladle, choose, f"set truststore --truststore {certificates.ca}", "show link").succeeded()
