"""The native drivers' own tests, on PostgreSQL and MySQL through their JDBC drivers."""

# ruff: noqa: F401
import re

import pytest

from rig import ServerDatabase
from tests.e2e import test_query_tools
from tests.e2e.support.awkward import TESTED_APART, schema_args
from tests.e2e.support.dialects import make_items, make_table, on
from tests.e2e.support.output import TEXT, Dataset, assert_same_rows, in_both_formats
from tests.e2e.support.program import ONE_CONNECTION
from tests.e2e.test_all_tables import (
    import_all,
    test_table_that_fails_in_mid_stream_does_not_hide_the_others,
    warehouse,
)
from tests.e2e.test_export import (
    stock,
    test_columns_may_be_in_any_order_and_the_others_get_their_defaults,
    test_row_that_a_trigger_drops_stops_the_job,
    test_signal_in_mid_load_changes_nothing,
    test_staging_table_that_would_alter_values_is_refused,
    test_update_counts_matched_and_unmatched_and_the_last_record_wins,
    test_upsert_on_a_composite_key_keeps_records_whose_key_holds_null,
)
from tests.e2e.test_export_values import (
    test_allowed_precision_loss_rounds_half_up_and_is_counted,
    test_decimals_of_every_scale_and_size_keep_every_digit,
    test_spellings_that_mean_the_same_are_taken,
)
from tests.e2e.test_query_tools import (
    evaluate,
    test_eval_commits_and_counts_the_rows_matched,
    test_list_databases_needs_no_database_on_mysql,
    test_list_tables_prints_a_name_a_line,
)
from tests.e2e.test_snapshots import import_during_transfers, open_accounts
from tests.e2e.test_values import (
    rng,
    test_dates_and_times_keep_their_fields,
    test_decimals_keep_every_digit_at_every_scale,
    test_floats_keep_every_bit,
    test_strings_and_bytes_of_any_content_arrive,
)

# These hold characters that Unicode lacks, which Connector/J replaces in its own way before Ladle sees them.
NATIVE_ONLY = {"postgres": set(), "mysql": {"t_charset", "t_surrogate"}}


@on("postgres")
def test_eval_prints_sqoops_table(db, evaluate):  # noqa: F811
    test_query_tools.test_eval_prints_sqoops_table(db, evaluate)


def contents(table):
    """Side files of large objects are named anew by each run."""
    return re.sub(rb"_lob/\w+", b"", table.bytes())


def every_table(ladle, db, folder, file_format):
    skipped = ",".join(TESTED_APART | NATIVE_ONLY[db.dialect])
    options = [file_format, "-m", 1, "--allow-loss", "all", "--exclude-tables", skipped, *schema_args(db)]
    ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", folder, *options).succeeded()
    return {table.name: Dataset(table) for table in folder.iterdir()}


@in_both_formats
def test_awkward_tables_give_the_same_bytes_as_the_native_driver(ladle, dialect, awkward_databases, file_format):
    db = awkward_databases(dialect)
    native = every_table(ladle, ServerDatabase(db.server, db.name), ladle.home / "native", file_format)
    bridged = every_table(ladle, db, ladle.home / "bridged", file_format)
    assert bridged.keys() == native.keys()
    assert len(native) > 20
    assert [name for name in sorted(native) if contents(bridged[name]) != contents(native[name])] == []


@on("postgres")
def test_connections_share_one_snapshot_where_the_database_can(ladle, db):
    open_accounts(db)
    assert all(import_during_transfers(ladle, db))


@on("postgres")
@pytest.mark.parametrize(
    ("lead", "sampled"), [("g / 4", False), ("CASE WHEN g > 59000 THEN g * 1000 ELSE g / 4 END", True)]
)
def test_composite_key_is_sampled_only_if_it_is_skewed(ladle, db, lead, sampled):
    make_table(db, "id INTEGER, lead INTEGER, PRIMARY KEY (lead, id)", f"g, {lead}", 60_000)
    log = ladle.attempt(db, "--table", "items", "-m", 2, "--verbose").succeeded().stderr
    assert ("ladle_sample" in log) == sampled
    assert ladle.target.ids() == list(range(1, 60_001))
    assert all(20_000 < len(rows) < 40_000 for rows in ladle.target.rows_by_part())


@on("mysql")
def test_without_a_shared_snapshot_one_connection_reads_unless_the_user_wants_none(ladle, db):
    make_items(db, 2000)
    stderr = ladle.attempt(db, "--table", "items", "-m", 3).succeeded().stderr
    assert ONE_CONNECTION in stderr
    assert "--snapshot none" in stderr
    assert len(ladle.target.parts) == 1
    output = ladle.load(db, "--table", "items", "-m", 3, "--snapshot", "none", "--delete-target-dir")
    assert (len(output.parts), output.ids()) == (3, list(range(1, 2001)))
