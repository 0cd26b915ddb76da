from rig import SqliteDatabase


def test_demo_shows_the_orders_and_can_be_run_again(ladle):
    for _ in range(2):
        shown = ladle.run("demo").succeeded().stdout
        assert ',"Ring twice, then wait"\n' in shown
        assert "Equal: 10,000 rows" in shown
    folder = ladle.home / "ladle-demo"
    assert SqliteDatabase(folder / "shop.db").query("SELECT count(*) FROM orders") == [(10_000,)]
    assert len((folder / "orders-text" / "part-m-00000").read_text().splitlines()) == 10_000


def test_demo_refuses_a_folder_with_other_files(ladle):
    (ladle.home / "shop.db").write_text("mine")
    ladle.run("demo", ".").failed("holds other files")
    assert [(path.name, path.read_text()) for path in ladle.home.iterdir()] == [("shop.db", "mine")]


def test_demo_ignores_the_sites_file_system(ladle):
    site = "<configuration><property><name>fs.defaultFS</name><value>webhdfs://127.0.0.1:1</value></property></configuration>"
    (ladle.home / "core-site.xml").write_text(site)
    ladle.environment["HADOOP_CONF_DIR"] = str(ladle.home)
    ladle.run("demo", "here").succeeded()
    assert (ladle.home / "here" / "orders-parquet" / "_SUCCESS").exists()


def test_demo_takes_no_options(ladle):
    ladle.run("demo", "--verbose").failed("no options")
    assert list(ladle.home.iterdir()) == []
