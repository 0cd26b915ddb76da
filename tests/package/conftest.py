"""LADLE_BUILD_PREFIX names the environment that built the program, and LADLE_PIXI the pixi that installs a package."""

import os
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.e2e.conftest import ladle, mysql, new_database  # noqa: F401
from tests.package.installed import BUNDLE, PACKAGING, Installed, install


@pytest.fixture(scope="session")
def packages(tmp_path_factory):
    """The tarball and the conda package."""
    command = [PACKAGING / "package.sh", BUNDLE, tmp_path_factory.mktemp("packages")]
    made = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True)
    return [Path(line) for line in made.stdout.splitlines()]


@pytest.fixture(scope="session")
def tarball(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    with tarfile.open(packages[0]) as archive:
        archive.extractall(folder, filter="data")
    (top,) = folder.iterdir()
    return top.rename(folder / "moved à côté")


@pytest.fixture(scope="session")
def conda(packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    (folder / "pixi.toml").write_text(
        f'[workspace]\nchannels = []\nplatforms = ["linux-64"]\n[dependencies]\nladle = {{ path = "{packages[1]}" }}\n'
    )
    subprocess.run([os.environ["LADLE_PIXI"], "install"], cwd=folder, env={"HOME": str(folder)}, check=True)
    return folder / ".pixi" / "envs" / "default"


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefix")
    install(folder).check_returncode()
    return folder


@pytest.fixture(params=["tarball", "conda", "prefix"])
def installed(request, tmp_path):
    return Installed(request.getfixturevalue(request.param), tmp_path)
