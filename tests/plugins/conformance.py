"""The tests of tests/conformance that need no other server than the plug-in's, with SQLite at the other end."""

import inspect
from types import SimpleNamespace

import pytest

from tests.conformance import test_kills, test_modes, test_sync
from tests.conformance.ends import PLUGINS, Sqlite


def check_of(test, as_source=False, marks=(), **more):
    def check(request, ladle, name):
        site = SimpleNamespace(ladle=ladle)
        source, target = (PLUGINS[name], Sqlite) if as_source else (Sqlite, PLUGINS[name])
        given = {"source": source(request, site, "origin"), "target": target(request, site, "items")}
        given |= {"request": request, "ladle": ladle, **more}
        test(*(given[parameter] for parameter in inspect.signature(test).parameters))

    return pytest.param(check, id="-".join([test.__name__[5:], *more.values()]), marks=marks)


def conforms(is_source=False):
    checks = [
        check_of(test_modes.test_server_moves_each_new_row_once),
        check_of(test_modes.test_target_is_made_and_added_to),
        check_of(test_modes.test_rows_are_replaced),
        check_of(test_modes.test_changed_rows_are_merged),
        check_of(test_modes.test_staged_rows_are_validated),
        *(check_of(test_sync.test_target_gets_the_changes_of_its_mode, mode=mode) for mode in test_sync.MODES),
        check_of(test_kills.test_saved_job_delivers_each_row_once, marks=pytest.mark.exhaustive),
    ]
    if is_source:
        checks.append(check_of(test_modes.test_verify_finds_the_row_that_differs))
        checks.append(check_of(test_modes.test_table_is_loaded_updated_and_upserted, as_source=True))
    return pytest.mark.parametrize("check", checks)
