"""The Sqoop 2 server's Kafka connector, on a real broker."""

from tests.e2e.support.server import Server, rows_of
from tests.sinks.test_kafka import Topic, kafka, on_sqlite  # noqa: F401


@on_sqlite
def test_new_rows_and_lines_become_messages_of_sqoop_2s_csv(kafka, ladle, db):  # noqa: F811
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO t VALUES (1, 'it''s\na'), (2, NULL)")
    topic, server = Topic(kafka, ladle, db), Server(ladle).start()
    server.link("k", "kafka-connector", brokerList=kafka.addresses["open"])
    reads = {"tableName": "t", "checkColumn": "id", "lastValue": 0}
    server.job("rows", server.database_link(db), "k", reads, {"topic": topic.name})
    assert [rows_of(server.run("rows")) for _ in range(2)] == [2, 0]
    (ladle.home / "in.txt").write_text("3,'from a file'\n")
    server.job("lines", server.files_link(), "k", {"inputDirectory": "in.txt"}, {"topic": topic.name})
    assert rows_of(server.run("lines")) == 1
    assert sorted(topic.values()) == [r"1,'it\'s\na'", "2,NULL", "3,'from a file'"]
    assert {message.key for message in topic.messages()} == {None}
