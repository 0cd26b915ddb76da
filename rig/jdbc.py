"""JDBC drivers from Maven Central, and the options that send a native database's URL through them."""

from dataclasses import dataclass
from functools import cache

from rig.database import ServerDatabase
from rig.jvm import SOURCES, class_path

GENERIC_MANAGER = ["--connection-manager", "org.apache.sqoop.manager.GenericJdbcManager"]


@cache
def driver_jars() -> list[str]:
    return class_path(SOURCES / "drivers.xml").split(":")


def jars_of(*words: str) -> list[str]:
    return [jar for jar in driver_jars() if any(word in jar.rpartition("/")[2] for word in words)]


def jar_of(coordinates: str) -> str:
    """Takes GROUP:ARTIFACT:VERSION."""
    group, artifact, release = coordinates.split(":")
    return class_path(SOURCES / "driver.xml", group=group, artifact=artifact, release=release)


@dataclass(frozen=True)
class BridgedDatabase(ServerDatabase):
    def connect_args(self, prefix: str = "") -> list[str]:
        return [*super().connect_args(prefix), *GENERIC_MANAGER]
