"""What codegen and Hadoop's credential stores do with no JDK. tests/java compiles and runs the classes."""

import pytest

from tests.e2e.support import CASES

pytestmark = pytest.mark.parametrize("dialect", ["sqlite"])

STORE = CASES / "credential-stores" / "locked.jceks"
PROVIDERS = f"-Dhadoop.security.credential.provider.path=jceks://file{STORE}"
STORE_PASSWORD = "-Dhadoop.security.credstore.java-keystore-provider.password-file=store.txt"


@pytest.fixture
def codegen(ladle, db):
    db.run('CREATE TABLE "order items" (id INTEGER PRIMARY KEY, "unit price" DECIMAL(10,2), note TEXT)')
    ladle.environment["PATH"] = str(ladle.home)
    return lambda *args, generic=(): ladle.run("codegen", *generic, *db.connect_args(), *args)


@pytest.mark.parametrize(
    ("args", "path"),
    [
        (["--table", "order items"], "orderitems.java"),
        (["--table", "order items", "--package-name", "com.acme", "--outdir", "src"], "src/com/acme/orderitems.java"),
        (["--table", "order items", "--class-name", "shop.Item"], "shop/Item.java"),
        (["--query", 'SELECT * FROM "order items" WHERE $CONDITIONS'], "QueryResult.java"),
        (["--query", 'SELECT * FROM "order items"'], "QueryResult.java"),
    ],
)
def test_without_a_jdk_the_source_is_left_at_sqoops_path_with_a_note(codegen, ladle, args, path):
    assert "no JDK" in codegen(*args).succeeded().stderr
    assert [file for file in ladle.home.rglob("*") if file.is_file()] == [ladle.home / path]
    assert "public BigDecimal get_unitprice()" in (ladle.home / path).read_text()


def test_a_mapping_changes_the_accessors(codegen, ladle):
    codegen("--table", "order items", "--map-column-java", "unitprice=String").succeeded()
    assert "public String get_unitprice()" in (ladle.home / "orderitems.java").read_text()


def test_an_existing_source_is_kept_and_the_new_one_goes_to_the_bindir(codegen, ladle):
    (ladle.home / "orderitems.java").write_text("edited")
    assert "is kept" in codegen("--table", "order items", "--bindir", "bin").succeeded().stderr
    assert (ladle.home / "orderitems.java").read_text() == "edited"
    assert "get_note" in (ladle.home / "bin" / "orderitems.java").read_text()


@pytest.mark.parametrize(
    ("args", "mention"),
    [
        ([], "--table or --query"),
        (["--table", "order item"], "order items"),
        (["--table", "order items", "--query", "SELECT 1"], "together"),
        (["--table", "order items", "--class-name", "A", "--package-name", "b"], "together"),
        (["--table", "order items", "--class-name", "my-class"], "no class named"),
        (["--table", "order items", "--fields-terminated-by", "🙂"], "Java char"),
        (["--query", 'SELECT id AS "a b", note AS ab FROM "order items"'], "Duplicate Column identifier"),
    ],
)
def test_a_bad_command_writes_nothing(codegen, ladle, args, mention):
    codegen(*args).failed(mention)
    assert not list(ladle.home.iterdir())


@pytest.fixture
def failing_jdk(ladle, tmp_path):
    tools = tmp_path / "jdk" / "bin"
    tools.mkdir(parents=True)
    for name in ("javac", "jar"):
        (tools / name).write_text("#!/bin/sh\necho 'error: Source option 8 is not supported.'\nexit 2\n")
        (tools / name).chmod(0o755)
    ladle.environment["JAVA_HOME"] = str(tools.parent)


@pytest.mark.usefixtures("failing_jdk")
def test_a_failing_compiler_is_quoted(codegen):
    codegen("--table", "order items").failed("javac", "Source option 8")


@pytest.mark.usefixtures("failing_jdk")
def test_an_empty_tmpdir_counts_as_unset_and_a_missing_one_is_named(codegen, ladle):
    ladle.environment["TMPDIR"] = ""
    codegen("--table", "order items").failed("javac")
    ladle.environment["TMPDIR"] = str(ladle.home / "gone")
    codegen("--table", "order items").failed("temporary folder", "gone", "TMPDIR")


@pytest.mark.parametrize("saved", ["open-sesame", "\ufeffopen-sesame\r\n"])
def test_a_stores_password_file_is_found_in_hadoops_configuration(codegen, ladle, tmp_path, saved):
    (tmp_path / "store.txt").write_text(saved)
    ladle.environment["HADOOP_CONF_DIR"] = str(tmp_path)
    args = ("--table", "order items", "--password-alias", "vault")
    codegen(*args, generic=[PROVIDERS]).failed("its password is not")
    codegen(*args, generic=[PROVIDERS, STORE_PASSWORD]).succeeded()


def test_a_password_in_place_of_an_alias_is_not_shown(codegen, ladle):
    (ladle.home / "alias.txt").write_text("hunter2")
    ladle.environment["HADOOP_CREDSTORE_PASSWORD"] = "open-sesame"
    loader = "org.apache.sqoop.util.password.CredentialProviderPasswordLoader"
    generic = [PROVIDERS, f"-Dorg.apache.sqoop.credentials.loader.class={loader}"]
    result = codegen("--table", "order items", "--password-file", "alias.txt", generic=generic)
    assert "hunter2" not in result.failed("alias.txt", "has vault")
