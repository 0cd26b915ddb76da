"""Couchbase as a source and a sink, on its own Python client. docs/couchbase.md describes it."""

import json
import os
import re
import sys
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any
from urllib.parse import quote

Json = dict[str, Any]

# The client's own library prints to standard output.
REPLIES = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def reply(message: Json) -> None:
    REPLIES.write(json.dumps(message).encode() + b"\n")
    REPLIES.flush()


try:
    import pyarrow as pa
    from couchbase import exceptions, options
    from couchbase.auth import PasswordAuthenticator
    from couchbase.cluster import Cluster
    from couchbase.management.views import DesignDocument, DesignDocumentNamespace, View
    from couchbase.transcoder import Transcoder
    from couchbase.views import ViewErrorMode, ViewScanConsistency
except ImportError as missing:
    remedy = f"Run '{sys.executable} -m pip install couchbase pyarrow', or set LADLE_PYTHON to a Python that has them."
    reply({"error": f"Python cannot load {missing.name}. {remedy}", "kind": "usage"})
    sys.exit(1)

DESIGN, VIEW = "ladle", "keys"
LIST_KEYS = "function (doc, meta) { emit(meta.id, null); }"
AT_ONCE = 500
KEYS_IN_A_PAGE = 2000
LONGEST_KEY = 250
JSON_FLAGS, STRING_FLAGS = 2 << 24, 4 << 24
PATIENCE = timedelta(seconds=75)


class UsageError(Exception):
    pass


class Verbatim(Transcoder):  # type: ignore[misc]
    """Python's JSON would turn a long decimal into a float."""

    def __init__(self, flags: int) -> None:
        self.flags = flags

    def encode_value(self, value: str) -> tuple[bytes, int]:
        return value.encode(), self.flags

    def decode_value(self, value: bytes, flags: int) -> bytes:
        return bytes(value)


def members(document: str) -> dict[str, str | None]:
    """Those of a JSON object: a string as its text, and any other value as it is written."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str)
    if not isinstance(decoder.decode(document), dict):
        raise ValueError("it is no JSON object")
    found: dict[str, str | None] = {}
    at = document.index("{") + 1
    while (at := document.find('"', at)) >= 0:
        name, at = decoder.raw_decode(document, at)
        start = document.index(":", at) + 1
        while document[start].isspace():
            start += 1
        value, at = decoder.raw_decode(document, start)
        found[name] = value if value is None or isinstance(value, str) else document[start:at]
    return found


class Bucket:
    def __init__(self, given: Json) -> None:
        self.given = given
        url = given.get("connect") or given["couchbase-url"]
        # Sqoop's connector had the bucket as its user, and lines of a key and a value.
        self.is_sqoops = url.startswith("http")
        name = given.get("couchbase-bucket") or (
            given.get("username", "default") if self.is_sqoops else given.get("table")
        )
        if not name:
            raise UsageError("--couchbase-bucket or --table must name the bucket.")
        if self.is_sqoops and given.get("table", "").startswith("BACKFILL_"):
            raise UsageError("Couchbase no longer has the stream that BACKFILL read. --table DUMP reads all documents.")
        self.prefix = given.get("couchbase-key-prefix", "")
        login = given.get("couchbase-user") or given.get("username") or name
        password = given.get("couchbase-password") or given.get("password") or ""
        timeouts = options.ClusterTimeoutOptions(kv_timeout=PATIENCE, views_timeout=PATIENCE)
        settings = options.ClusterOptions(
            PasswordAuthenticator(login, password), timeout_options=timeouts, enable_app_telemetry=False
        )
        self.bucket = Cluster(re.sub(r"^http(s?)://([^:/]+).*", r"couchbase\1://\2", url), settings).bucket(name)
        self.documents = self.bucket.default_collection()

    def open(self, _call: Json) -> Json:
        return {"columns": ["key", "value"], "key": ["key"]} if self.is_sqoops else {}

    def write(self, call: Json) -> Json:
        names = [json.dumps(name, ensure_ascii=False) + ":" for name in call["columns"]]
        how = options.UpsertMultiOptions(transcoder=Verbatim(STRING_FLAGS if self.is_sqoops else JSON_FLAGS))
        rows = 0
        with pa.ipc.open_stream(sys.stdin.buffer) as stream:
            for batch in stream:
                for first in range(0, batch.num_rows, AT_ONCE):
                    columns = (column.to_pylist() for column in batch.slice(first, AT_ONCE).columns)
                    documents = {
                        self.key(key): self.document(names, values) for key, *values in zip(*columns, strict=True)
                    }
                    for key, failure in self.documents.upsert_multi(documents, how).exceptions.items():
                        raise ValueError(f"The document {key!r} was not stored: {failure}")
                rows += batch.num_rows
        return {"rows": rows}

    def commit(self, _call: Json) -> Json:
        return {}

    def plan(self, call: Json) -> None:
        views = self.bucket.view_indexes()
        try:
            views.get_design_document(DESIGN, DesignDocumentNamespace.PRODUCTION)
        except exceptions.DesignDocumentNotFoundException:
            if not self.given.get("couchbase-create-view"):
                raise UsageError(
                    f"Reading needs the view {DESIGN}/{VIEW}, which lists the keys. --couchbase-create-view creates it."
                ) from None
            design = DesignDocument(DESIGN, {VIEW: View(map=LIST_KEYS)})
            views.upsert_design_document(design, DesignDocumentNamespace.PRODUCTION)
        fields = self.fields(call)
        reply({"splits": [0], "key": [] if fields else ["key"]})
        pa.ipc.new_stream(REPLIES, self.schema(fields)).close()
        REPLIES.flush()

    def read(self, call: Json) -> Json:
        fields, rows, keys = self.fields(call), 0, self.keys()
        schema = self.schema(fields)
        stream = pa.ipc.new_stream(REPLIES, schema)
        while some := list(islice(keys, AT_ONCE)):
            got = self.documents.get_multi(some, options.GetMultiOptions(transcoder=Verbatim(0)))
            for key, failure in got.exceptions.items():
                # It has been deleted since it was listed.
                if not isinstance(failure, exceptions.DocumentNotFoundException):
                    raise ValueError(f"The document {key!r} was not read: {failure}")
            records = [self.record(key, got.results[key].value, fields) for key in some if key in got.results]
            stream.write(pa.RecordBatch.from_pylist(records, schema))
            rows += len(records)
        stream.close()
        return {"rows": rows}

    def key(self, text: str) -> str:
        key: str = self.prefix + text
        if len(key.encode()) > LONGEST_KEY:
            raise ValueError(f"The key {key[:60]!r}... has more than {LONGEST_KEY} bytes.")
        return key

    def document(self, names: list[str], values: list[str | None]) -> str:
        if self.is_sqoops and names == ['"key":', '"value":']:
            return str(json.loads(values[1] or '"null"'))
        return "{" + ",".join(name + (value or "null") for name, value in zip(names, values, strict=True)) + "}"

    def fields(self, call: Json) -> list[str]:
        named = [name.strip() for name in self.given.get("couchbase-fields", "").split(",") if name.strip()]
        wanted: list[str] = call["columns"]
        return named or ([] if wanted == ["key", "value"] else wanted)

    @staticmethod
    def schema(fields: list[str]) -> Any:
        return pa.schema([(name, pa.string()) for name in fields or ("key", "value")])

    def keys(self) -> Iterator[str]:
        """In pages, each of which starts at the last key of the one before."""
        start: Json = {"scan_consistency": ViewScanConsistency.REQUEST_PLUS}
        last = None
        while True:
            page = options.ViewOptions(limit=KEYS_IN_A_PAGE, on_error=ViewErrorMode.STOP, **start)
            listed = [row.id for row in self.bucket.view_query(DESIGN, VIEW, page).rows()]
            yield from (key for key in listed if key != last and key.startswith(self.prefix))
            if len(listed) < KEYS_IN_A_PAGE:
                return
            if last in listed[1:]:
                raise ValueError(
                    f"The view {DESIGN}/{VIEW} does not list the keys in order. Drop it, and create it anew."
                )
            last = listed[-1]
            # The client's own options for these have names that not every server knows.
            after = {"startkey": quote(json.dumps(last), safe=""), "startkey_docid": quote(last, safe="")}
            start = {"scan_consistency": ViewScanConsistency.NOT_BOUNDED, "raw": after}

    def record(self, key: str, stored: bytes, fields: list[str]) -> dict[str, str | None]:
        try:
            return members(stored.decode()) if fields else {"key": key, "value": stored.decode()}
        except ValueError as reason:
            raise ValueError(f"The document {key!r} cannot be read: {reason}") from None


def main() -> None:
    bucket = None
    for line in sys.stdin.buffer:
        call = json.loads(line)
        try:
            bucket = bucket or Bucket(call["options"])
            if call["call"] not in ("open", "write", "commit", "plan", "read"):
                raise UsageError(f"There is no call {call['call']}.")
            if (answer := getattr(bucket, call["call"])(call)) is not None:
                reply(answer)
        except (UsageError, ValueError, exceptions.CouchbaseException) as failure:
            is_usage = isinstance(failure, (UsageError, exceptions.AuthenticationException))
            reply({"error": str(failure), "kind": "usage" if is_usage else "data"})
            return


main()
