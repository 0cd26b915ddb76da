"""Oozie's own launcher class for a Sqoop action, with our jar in place of Sqoop's, and the example shell action."""

import re
import subprocess
import tarfile
from pathlib import Path
from xml.etree import ElementTree

from rig import jvm
from rig.jdbc import GENERIC_MANAGER, jars_of
from rig.server import PASSWORD
from tests.e2e.support import REPOSITORY
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.output import assert_same_rows
from tests.e2e.support.program import BIN
from tests.yarn.clusters import application_of


def launch(cluster, args, properties):
    """Lays the working directory out as Oozie does, and returns the launcher's result."""
    folder = cluster.ladle.home
    jars = jvm.class_path(Path(__file__).with_name("oozie.xml")).split(":")
    for jar in map(Path, [*jars_of("postgresql"), BIN.parent / "share" / "ladle" / "ladle-oozie.jar"]):
        (folder / jar.name).symlink_to(jar)
    words = {f"oozie.sqoop.args.{n}": word for n, word in enumerate(args)}
    jvm.write_site(folder / "action.xml", {"oozie.sqoop.args.size": len(args)} | words | properties)
    hadoop = jvm.class_path(jvm.SOURCES / "yarn.xml")
    command = [
        *jvm.java_command(folder, 256, folder / "*", *jars, cluster.yarn.conf, hadoop),
        "-Dhadoop.root.logger=INFO,console",
        f"-Doozie.action.conf.xml={folder}/action.xml",
        f"-Doozie.action.externalChildIDs={folder}/children",
        "-Doozie.launcher.job.id=launcher",
        "-Doozie.job.launch.time=0",
        "org.apache.oozie.action.hadoop.SqoopMain",
    ]
    environment = {name: cluster.ladle.environment[name] for name in ("HOME", "PATH", "HADOOP_HOME", "TMPDIR")}
    return subprocess.run(
        command, cwd=folder, env=environment | {"USER": "etl"}, capture_output=True, text=True, timeout=180
    )


@on("postgres")
def test_a_sqoop_action_runs_on_yarn_with_the_driver_of_the_sharelib(cluster, db):
    make_items(db, 100)
    (cluster.ladle.home / "ladle").symlink_to(BIN.parent)
    source = [*db.connect_args(), *GENERIC_MANAGER, "--table", "items", "--where", "label <> 'é \"x'", "-m", "1"]
    action = {"ladle.runner": "yarn", "mapreduce.job.tags": "oozie-1234"}
    done = launch(cluster, ["import", *source, "--target-dir", f"{cluster.path}/out"], action)
    assert done.returncode == 0, done.stdout + done.stderr
    assert_same_rows(cluster.dataset().rows(), db.query("SELECT * FROM items"))
    application = application_of((cluster.ladle.home / "sqoop-oozie-launcher.log").read_text())
    assert cluster.summary(application)["applicationTags"] == "oozie-1234"
    assert PASSWORD not in cluster.history(application, "_conf.xml")


def test_a_sqoop_action_unpacks_the_tarball_of_the_sharelib_and_fails_as_the_program_does(cluster):
    with tarfile.open(cluster.ladle.home / "ladle-1.0-linux.tar.gz", "w:gz") as tarball:
        for name in ("ladle", "sqoop"):
            link = tarfile.TarInfo(f"ladle-1.0/bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, str(BIN / name)
            tarball.addfile(link)
    done = launch(cluster, ["import", "--table", "items"], {})
    assert done.returncode == 1
    assert "ERROR tool.BaseSqoopTool: Error parsing arguments for import" in done.stdout


@on("postgres")
def test_the_example_of_a_shell_action_imports(unruly, db):
    make_items(db, 100)
    unruly.put("password", PASSWORD.encode())
    folder, example = unruly.ladle.home, REPOSITORY / "demo" / "oozie"
    (folder / "ladle").mkdir()
    (folder / "ladle" / "ladle-1.0").symlink_to(BIN.parent)
    values = {"url": db.url, "username": db.user, "table": "items"}
    values |= {"passwordFile": f"{unruly.path}/password", "targetDir": f"{unruly.path}/out"}
    action = ElementTree.parse(example / "workflow.xml").find(".//{*}shell")
    words = [re.sub(r"\$\{(\w+)}", lambda name: values[name[1]], word.text) for word in action.findall("{*}argument")]
    environment = {name: unruly.ladle.environment[name] for name in ("PATH", "HADOOP_CONF_DIR", "HADOOP_USER_NAME")}
    subprocess.run([example / action.findtext("{*}exec"), *words], cwd=folder, env=environment, check=True, timeout=60)
    assert_same_rows(unruly.dataset().rows(), db.query("SELECT * FROM items"))
