"""What does not fit the suite's tables of two columns: a mainframe's lines, and Kite's names for Hive."""

from rig.mainframe import Mainframe
from tests.conformance.ends import rows_from
from tests.conformance.test_modes import sources, targets
from tests.e2e.support.server import Server, rows_of


@targets("hive", "iceberg")
def test_mainframes_lines_are_one_column(ladle, target):
    with Mainframe() as host:
        host.put("P.D(A)", "a,b ", "null")
        host.put("P.D(B)", "")
        ladle.run("import-mainframe", *host.options, "--dataset", "P.D", *target.writing).succeeded()
    if target.title == "Hive":
        lines = [line for (line,) in target.warehouse.sql(f"SELECT * FROM {target.warehouse.name}.{target.name}")]
    else:
        lines = target.lake.table().scan().to_arrow().column(0).to_pylist()
    assert sorted(lines) == ["", "a,b ", "null"]


@targets("hive")
@sources("sqlite")
def test_kite_dataset_in_hive_is_made_and_read_back(ladle, source, target):
    rows, server = source.put(rows_from(1, 9)), Server(ladle).start()
    table = server.link("db", source.link[0], **source.link[1])
    kite = server.link("kite", "kite-connector", confDir=target.site.conf)
    dataset = {"uri": f"dataset:hive:{target.warehouse.name}/{target.name}"}
    assert rows_of(server.run(server.job("there", table, kite, source.reads, dataset | {"fileFormat": "PARQUET"}))) == 9
    assert target.rows() == rows
    source.db.run(f"DELETE FROM {source.name}")
    # As in Kite, the timestamp has become a BIGINT.
    writes = source.writes | {"columnList": ["id", "label"]}
    assert rows_of(server.run(server.job("back", kite, table, dataset, writes))) == 9
    assert source.rows() == rows
