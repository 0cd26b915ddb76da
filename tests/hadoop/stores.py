"""The file systems under test, each looked into with a client that is not ours."""

import itertools
import os
import shutil
from pathlib import Path

import pyarrow.fs
import pytest

from rig import jvm
from rig.hdfs import NAMESERVICE
from rig.s3 import BUCKET
from tests.e2e.support.output import Dataset

NUMBERS = itertools.count()

on_both = pytest.mark.parametrize("store", ["hdfs", "s3"], indirect=True)


class Store:
    """An empty folder of a file system, at `uri`, and a `ladle` that is set up to reach it."""

    def __init__(self, ladle, prefix, site):
        self.ladle = ladle
        self.path = f"{prefix}/case-{os.getpid()}-{next(NUMBERS)}"
        self.conf = ladle.home.parent / "conf"
        self.site = {}
        self.configure(site)
        ladle.environment["HADOOP_CONF_DIR"] = str(self.conf)

    def configure(self, site):
        """None takes a property away."""
        self.site = {name: value for name, value in (self.site | site).items() if value is not None}
        jvm.write_site(self.conf / "core-site.xml", self.site)

    def start(self, db, *args, target="out"):
        return self.ladle.start("import", *db.connect_args(), "--target-dir", f"{self.uri}/{target}", *args)

    def attempt(self, db, *args, **where):
        return self.start(db, *args, **where).wait()

    def load(self, db, *args, target="out"):
        self.attempt(db, *args, target=target).succeeded()
        return self.dataset(target)

    def dataset(self, name="out"):
        """A local copy of a directory, with all that lies beside it."""
        copy = self.ladle.home.parent / f"copy-{next(NUMBERS)}"
        self.download(copy)
        return Dataset(copy / name)


class LocalStore(Store):
    def __init__(self, ladle):
        super().__init__(ladle, ladle.home, {})
        self.uri = self.path
        Path(self.path).mkdir()

    def download(self, copy):
        shutil.copytree(self.path, copy)

    def put(self, name, data):
        path = Path(self.path, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


class HdfsStore(Store):
    def __init__(self, ladle, server):
        super().__init__(ladle, "/tmp", server.site)
        self.server = server
        self.uri = server.uri + self.path
        ladle.environment["HADOOP_USER_NAME"] = "etl"
        server.dfs("-mkdir", self.path)
        server.dfs("-chmod", "777", self.path)

    def download(self, copy):
        local = self.server.folder / f"get-{os.getpid()}-{next(NUMBERS)}"
        self.server.dfs("-get", self.path, local)
        shutil.move(local, copy)

    def put(self, name, data):
        local = self.server.folder / "put"
        local.write_bytes(data)
        self.server.dfs("-mkdir", "-p", f"{self.path}/{name}".rpartition("/")[0])
        self.server.dfs("-put", "-f", local, f"{self.path}/{name}")
        self.server.dfs("-chown", "-R", "etl", self.path)

    def route_through(self, gateway):
        addresses = [f"http://{gateway.before(int(web.partition(':')[2]))}" for web in self.server.web]
        self.configure({f"ladle.hdfs.url.{NAMESERVICE}": ",".join(addresses)})

    def stat(self, form, name):
        return self.server.dfs("-stat", form, f"{self.path}/{name}").strip()


class S3Store(Store):
    def __init__(self, ladle, server):
        super().__init__(ladle, "", server.site)
        self.server = server
        self.uri = server.uri + self.path

    def route_through(self, gateway):
        self.configure({"fs.s3a.endpoint": f"http://{gateway.before(self.server.port)}"})

    def download(self, copy):
        copy.mkdir()
        selector = pyarrow.fs.FileSelector(BUCKET + self.path, recursive=True, allow_not_found=True)
        for entry in self.server.client.get_file_info(selector):
            if entry.is_file:
                local = copy / entry.path.removeprefix(f"{BUCKET}{self.path}/")
                local.parent.mkdir(parents=True, exist_ok=True)
                local.write_bytes(self.server.client.open_input_stream(entry.path, compression=None).read())

    def put(self, name, data):
        with self.server.client.open_output_stream(f"{BUCKET}{self.path}/{name}", compression=None) as stream:
            stream.write(data)
