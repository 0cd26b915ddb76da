"""The logins that only a real server can accept stay out of the fullest log and the report."""

import json

import pytest

from rig.server import PASSWORD, USER
from tests.hadoop.warehouse import PEOPLE, through

NOISY = ["--verbose", "--log-format", "json", "--report"]


@pytest.mark.parametrize("store", ["s3"], indirect=True)
def test_report_can_be_kept_in_a_bucket_and_holds_no_key(store, db):
    db.run(PEOPLE)
    result = store.attempt(db, "--table", "people", "-m", 1, *NOISY, f"{store.uri}/reports/run.json").succeeded()
    reports = store.dataset("reports")
    text = (reports.path / "run.json").read_text()
    assert (reports.names, json.loads(text)["files"]) == (["run.json"], [f"{store.uri}/out/part-m-00000"])
    assert store.site["fs.s3a.secret.key"] not in text + result.stderr


@through("hive4-none")
def test_password_that_hive_accepts_is_not_shown(warehouse, db):
    db.run(PEOPLE)
    url = f"{warehouse.hive.urls['http']};user={USER};password={PASSWORD}"
    result = warehouse.hive_import("people", "--hs2-url", url, *NOISY, "-").succeeded()
    assert json.loads(result.stdout)["rows"] == 3
    assert PASSWORD not in result.stdout + result.stderr
