"""A job of the Sqoop 2 server on a real YARN cluster."""

import re

from tests.clients.page import watching
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.server import HDFS, Server, rows_of


@on("postgres")
def test_run_on_yarn_shows_its_external_id(cluster, db):
    make_items(db, 100)
    server = Server(cluster.ladle).start()
    lake = server.link("lake", HDFS, configOverrides={"ladle.runner": "yarn"})
    writes = {"outputDirectory": f"{cluster.path}/out"}
    submission = server.run(
        server.job("j", server.database_link(db), lake, {"tableName": "items"}, writes, numLoaders=1)
    )
    assert rows_of(submission) == 100
    application = submission["external-id"].replace("job", "application")
    assert application in submission["external-link"]
    assert cluster.summary(application)["name"] == "Sqoop: j"
    with watching(server) as page:
        facts = page.open_run("j")
        assert (facts["Rows committed"], facts["External ID"]) == ("100", submission["external-id"])
        assert page.browser.evaluate("document.querySelector('dialog dd a').href") == submission["external-link"]
    (file,) = cluster.dataset().path.iterdir()
    assert re.fullmatch(r"[-0-9a-f]{36}\.txt", file.name)
    assert sorted(file.read_text().splitlines()) == sorted(f"{n},'{'filler ' * 13}'" for n in range(1, 101))
