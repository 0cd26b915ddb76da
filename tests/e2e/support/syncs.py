"""Sync files, and what becomes of their tables."""

import json

import pyarrow.dataset


def login(db):
    args = db.connect_args()
    return {name.removeprefix("--"): value for name, value in zip(args[::2], args[1::2], strict=True)}


class Sync:
    """A file with one key on each line, whose values are JSON. By default it writes Parquet below `lake`."""

    def __init__(self, ladle, db, *tables, to=None, **top):
        self.ladle, self.lake = ladle, ladle.target.path
        self.keys = {
            "from": [login(each) for each in db] if isinstance(db, list) else login(db),
            "to": to or {"warehouse-dir": str(self.lake), "as-parquetfile": True},
            **{name.replace("_", "-"): value for name, value in top.items()},
            **({"tables": list(tables)} if tables else {}),
        }

    def start(self, *args, **how):
        text = "".join(f"{key}: {json.dumps(value, default=str)}\n" for key, value in self.keys.items())
        (self.ladle.home / "shop.yaml").write_text(text)
        return self.ladle.start("sync", "shop.yaml", "--report", "report.json", *args, **how)

    def attempt(self, *args, **how):
        return self.start(*args, **how).wait()

    def run(self, *args):
        """Which must succeed. Returns each table's status."""
        result = self.attempt(*args)
        assert result.status == 0, result.stdout + result.stderr
        return {name: table["status"] for name, table in self.report().items()}

    def refused(self, table, *mentions):
        """Runs, and finds that only this table failed."""
        result = self.attempt()
        assert [name for name, each in self.report().items() if each["status"] == "failed"] == [table], result.stdout
        assert result.status == 1
        for mention in mentions:
            assert mention in self.report()[table]["error"]

    def report(self):
        tables = json.loads((self.ladle.home / "report.json").read_text()).get("tables", [])
        return {table["source"]: table for table in tables}

    def table(self, name):
        """Its Parquet files, which must all have the same columns."""
        dataset = pyarrow.dataset.dataset(self.lake / name)
        assert all(part.physical_schema.equals(dataset.schema) for part in dataset.get_fragments())
        return dataset.to_table()

    def rows(self, name):
        return sorted((tuple(row.values()) for row in self.table(name).to_pylist()), key=repr)


def entry(table, **keys):
    return {"table": table, **{name.replace("_", "-"): value for name, value in keys.items()}}


def appended(table="events", **keys):
    return entry(table, mode="append", check_column="id", **keys)


def merged(table="events", **keys):
    return entry(table, mode="merge", check_column="changed", **keys)


def texts(db, query):
    def text(value):
        # MySQL 5.7 can keep the strings of a key apart only as bytes.
        return value.decode() if isinstance(value, bytes) else str(value)

    return sorted((tuple(None if value is None else text(value) for value in row) for row in db.query(query)), key=repr)
