"""Accumulo and Couchbase, each in a network of its own."""

import pytest

from tests.e2e.conftest import ladle, new_database  # noqa: F401


@pytest.fixture
def db(new_database):  # noqa: F811
    with new_database("sqlite") as database:
        database.run(
            "CREATE TABLE items (id INTEGER PRIMARY KEY, label TEXT, price DECIMAL(10, 2), bytes BLOB);"
            "INSERT INTO items VALUES (1, 'Zoë, \"😀\"', 12.5, x'00ff'), (2, '', NULL, NULL), (3, NULL, NULL, NULL)"
        )
        yield database
