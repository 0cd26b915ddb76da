"""Sqoop 2's tutorial, typed into the shell, puts files into HDFS."""

import pytest

from tests.e2e.support.shell import WIDGET_LINES, WIDGETS, follow_tutorial, gzipped_lines, tutorial_server
from tests.hadoop.stores import HdfsStore


@pytest.mark.parametrize("db", ["mysql"], indirect=True)
def test_tutorial_of_1_99_6_puts_the_table_into_hdfs(ladle, db, hdfs):
    db.run(WIDGETS)
    store = HdfsStore(ladle, hdfs)
    with tutorial_server(ladle):
        follow_tutorial(ladle, db, hdfs.uri, f"{store.path}/widgets")
    assert gzipped_lines(store.dataset("widgets").path) == WIDGET_LINES
