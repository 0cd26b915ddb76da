"""The JDK and Maven of the environment that LADLE_JAVA_PREFIX names, and class paths from Maven Central."""

import fcntl
import hashlib
import os
import subprocess
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

SOURCES = Path(__file__).parent / "java"
CACHE = Path(__file__).parents[1] / "build" / "rig"
# The JDK from conda-forge brings its own certificates, and so would not know those that this machine trusts.
SYSTEM_TRUST = Path("/etc/ssl/certs/java/cacerts")
# These programs are over before an optimising compiler would pay off.
QUICK = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
OPENED = ("java.lang", "java.lang.reflect", "java.io", "java.net", "java.nio", "java.util", "java.util.concurrent")


def java_home() -> Path:
    return Path(os.environ["LADLE_JAVA_PREFIX"]) / "lib" / "jvm"


def run_tool(*command: object) -> None:
    environment = {**os.environ, "JAVA_HOME": str(java_home()), "MAVEN_OPTS": " ".join([*QUICK, "-Xmx512m"])}
    done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, timeout=900)
    if done.returncode != 0:
        raise RuntimeError((done.stdout + done.stderr).decode(errors="replace")[-4000:])


def cached(name: str, *inputs: str) -> Path:
    CACHE.mkdir(parents=True, exist_ok=True)
    return CACHE / f"{name}-{hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]}"


def class_path(pom: Path, **properties: str) -> str:
    """The jars that a POM depends on. Maven runs only when the POM has changed or a jar has gone."""
    defined = [f"-D{name}={value}" for name, value in properties.items()]
    listing = cached(pom.stem, pom.read_text(), *defined)
    # Test processes start side by side, and only one should run Maven.
    with cached("maven-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not listing.exists() or not all(map(os.path.exists, listing.read_text().split(":"))):
            maven = Path(os.environ["LADLE_JAVA_PREFIX"]) / "bin" / "mvn"
            trust = [f"-Djavax.net.ssl.trustStore={SYSTEM_TRUST}"] if SYSTEM_TRUST.exists() else []
            goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath"
            run_tool(maven, "-q", "-B", *trust, *defined, "-f", pom, goal, f"-Dmdep.outputFile={listing}")
        return listing.read_text()


def compiled(source: Path, libraries: str, *options: str) -> Path:
    """The folder of a source file's classes."""
    classes = cached(source.stem, source.read_text(), libraries, *options)
    if not classes.exists():
        unfinished = Path(tempfile.mkdtemp(dir=CACHE))
        options = ("-proc:none", *options, *(f"-J{option}" for option in QUICK))
        run_tool(java_home() / "bin" / "javac", *options, "-cp", libraries, "-d", unfinished, source)
        unfinished.chmod(0o755)
        # Another process may have been quicker.
        with suppress(OSError):
            unfinished.rename(classes)
    return classes


def java_command(folder: Path, heap_mb: int, *paths: object) -> list[str]:
    """The start of a command for a JVM that keeps its temporary files in `folder`. `paths` make its class path."""
    return [
        str(java_home() / "bin" / "java"),
        *QUICK,
        f"-Xmx{heap_mb}m",
        "-XX:-UsePerfData",
        f"-Djava.io.tmpdir={folder}",
        "-Djava.net.preferIPv4Stack=true",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED),
        "-cp",
        ":".join(map(str, paths)),
    ]


def write_site(path: Path, properties: Mapping[str, object]) -> None:
    """Writes a configuration file in Hadoop's XML form."""
    root = ElementTree.Element("configuration")
    for name, value in properties.items():
        entry = ElementTree.SubElement(root, "property")
        ElementTree.SubElement(entry, "name").text = name
        ElementTree.SubElement(entry, "value").text = str(value).lower() if isinstance(value, bool) else str(value)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="UTF-8")
