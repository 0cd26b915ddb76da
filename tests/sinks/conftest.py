"""The databases and the program. Each destination's server is a fixture beside its tests."""

from tests.e2e.conftest import db, dialect, ladle, mysql, new_database, postgres, sql  # noqa: F401
