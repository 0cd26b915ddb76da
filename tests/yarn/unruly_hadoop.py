"""Takes the place of the hadoop command, to inject what a real cluster does only by chance.

It runs each task UNRULY_COPIES times at once, as speculation would, and at most UNRULY_SLOTS tasks at a time.
"""

import os
import subprocess
import sys
import tempfile
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ATTEMPTS = 3


def read_hdfs(uri):
    path = urllib.parse.urlparse(uri).path
    url = f"http://{os.environ['UNRULY_WEB']}/webhdfs/v1{path}?op=OPEN&user.name={os.environ['HADOOP_USER_NAME']}"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return reply.read()


def main():
    if sys.argv[1] != "jar":
        return 0
    options = dict(zip(sys.argv[3::2], sys.argv[4::2], strict=True))
    files = {}
    for uri, _, link in (file.partition("#") for file in options["-files"].split(",")):
        files[link] = read_hdfs(uri) if uri.startswith("hdfs:") else Path(uri.removeprefix("file://")).read_bytes()
    environment = {name: value for name, value in os.environ.items() if "JAVA" in name}
    copies = int(os.environ["UNRULY_COPIES"])

    def attempt(line):
        container = Path(tempfile.mkdtemp(dir=os.environ["UNRULY_FOLDER"]))
        for link, contents in files.items():
            (container / link).write_bytes(contents)
        (container / "ladle-bundle").symlink_to(os.environ["UNRULY_BUNDLE"])
        with (container / "stderr").open("w") as log:
            command = options["-mapper"].split()
            return (
                subprocess.run(command, input=line, text=True, cwd=container, env=environment, stderr=log).returncode
                == 0
            )

    def task(line):
        with ThreadPoolExecutor(copies) as rivals:
            return any(any(list(rivals.map(attempt, [line] * copies))) for _ in range(ATTEMPTS))

    print("INFO mapreduce.JobSubmitter: Submitting tokens for job: job_1_0001")
    print("INFO mapreduce.Job: The url to track the job: http://localhost/", flush=True)
    with ThreadPoolExecutor(int(os.environ["UNRULY_SLOTS"])) as slots:
        succeeded = all(list(slots.map(task, read_hdfs(options["-input"]).decode().splitlines())))
    if not succeeded:
        print("INFO mapreduce.Job: Task Id : attempt_1_0001_m_000000_2, Status : FAILED")
        print("Error: java.lang.RuntimeException: PipeMapRed.waitOutputThreads(): subprocess failed with code 1")
        print("INFO mapreduce.Job: Job job_1_0001 failed with state FAILED due to: Task failed")
    return 0 if succeeded else 1


sys.exit(main())
