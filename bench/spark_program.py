"""Spark as a peer: one JDBC partition for each condition among the arguments."""

import sys

from pyspark.sql import SparkSession

driver, url, user, password, table, form, target, *conditions = sys.argv[1:]
settings = {"spark.driver.extraClassPath": driver, "spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC"}
spark = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
# MySQL's driver streams only at this fetch size.
fetch = str(-(2**31) if "mysql" in url else 10_000)
login = {"user": user, "password": password, "fetchsize": fetch, "preferTimestampNTZ": "true"}
writer = spark.read.jdbc(url, table, predicates=conditions, properties=login).write
if form == "parquet":
    writer.parquet(target)
else:
    exact = {"ignoreLeadingWhiteSpace": False, "ignoreTrailingWhiteSpace": False}
    writer.options(**exact, escape='"', timestampNTZFormat="yyyy-MM-dd HH:mm:ss.SSSSSS").csv(target)
# Or the JVM would outlive this process, and its time would not be counted.
jvm = spark.sparkContext._gateway.proc
spark.stop()
jvm.stdin.close()
jvm.wait()
