"""Tables of other shapes than the two main ones, each of about a third of their bytes."""

from bench.tables import Column, Table, one_of

ID = Column("id", "BIGINT", "1 + i")


def assorted(count: int, nulls_percent: int = 0) -> tuple[Column, ...]:
    """Columns that take turns through the common types."""

    def column(n: int) -> Column:
        kinds = [
            ("INTEGER", f"pick(i, {n}, {10 ** (1 + n % 7)})"),
            ("DECIMAL(12,2)", f"pick(i, {n}, 1000000) * 0.01"),
            ("VARCHAR(12)", one_of(n, "north", "south", "east", "west", "not stated")),
            ("DATE", f"DATE '2015-01-01' + pick(i, {n}, 3650)"),
            ("DOUBLE PRECISION", f"pick(i, {n}, 1000000) / 64"),
        ]
        return Column(f"c{n}", *kinds[n % len(kinds)], nulls_percent)

    return tuple(map(column, range(1, count)))


NARROW = Table("narrow", "id", (ID, Column("parent", "INTEGER", "pick(i, 1, 5000000)")))
WIDE = Table("wide", "id", (ID, *assorted(300)))
SPARSE = Table("sparse", "id", (ID, *assorted(40, nulls_percent=90)))
# Nineteen rows in twenty have a key in the lowest millionth of the keys' span.
SKEWED = Table("skewed", "id", (Column("id", "BIGINT", "if(i % 20 = 0, i * 1000000 + 1000000000, i)"), *assorted(12)))
DOCUMENTS = Table(
    "documents",
    "id",
    (
        ID,
        Column(
            "body",
            "TEXT",
            "array_to_string([sentence(i * 8192 + n, 1) FOR n IN range(500 + pick(i, 2, 7000))], ' ')",
        ),
    ),
)

# Nothing is tuned on these two. They show whether the gains on the others carry over.
CLICKS = Table(
    "clicks",
    "id",
    (
        ID,
        Column("session_id", "CHAR(32)", "md5((i // 7)::VARCHAR)"),
        Column("seen_at", "TIMESTAMP", "TIMESTAMP '2024-01-01' + to_milliseconds(i * 40 + pick(i, 1, 40))"),
        Column("page", "VARCHAR(80)", "'/shop/' || pick(i, 2, 40) || '/item?id=' || pick(i, 3, 90000)"),
        Column("referrer", "VARCHAR(80)", "'/search?q=' || substr(sentence(i, 4), 1, 14)", nulls_percent=60),
        Column("status", "SMALLINT", "[200, 200, 200, 304, 404][1 + pick(i, 5, 5)]"),
        Column("seconds", "DOUBLE PRECISION", "pick(i, 6, 3000000) / 1000000"),
    ),
)
LEDGER = Table(
    "ledger",
    "id",
    (
        ID,
        Column("account", "CHAR(22)", "'DE' || (10000000000000000000 + pick(i, 1, 300000)::HUGEINT * 7919)"),
        Column("booked_on", "DATE", "DATE '2019-01-01' + (i // 900)::INTEGER"),
        Column("amount", "DECIMAL(22,4)", "(pick(i, 2, 20000000) - 10000000) * 0.01"),
        Column("balance", "DECIMAL(22,4)", "pick(i, 3, 2000000000) * 0.0001"),
        Column("currency", "CHAR(3)", one_of(4, "EUR", "EUR", "USD", "GBP")),
        Column("reversal_of", "BIGINT", "pick(i, 5, 1000000)", nulls_percent=98),
        Column("memo", "VARCHAR(70)", "left(sentence(i, 6), 70)", nulls_percent=35),
    ),
)


def other_shapes(rows: int) -> list[Table]:
    """`rows` is the size of lineitem."""
    shares = {NARROW: 1, WIDE: 60, SPARSE: 3, SKEWED: 3, DOCUMENTS: 10_000, CLICKS: 3, LEDGER: 3}
    return [table.sized(max(rows // share, 2)) for table, share in shares.items()]
