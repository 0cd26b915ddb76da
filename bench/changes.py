"""A table, and the inserts, updates and deletes that make it equal to a generated one."""

from dataclasses import dataclass, replace

from bench.tables import LINEITEM, Column, Table
from rig import Database

NAME = "items"
# Some peers need a key of one column.
ORDERS = replace(
    LINEITEM, shape="orders", key="l_orderkey", columns=(Column("l_orderkey", "BIGINT", "1 + i"), *LINEITEM.columns[1:])
)
FORGET = {
    "postgres": "SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots",
    "mysql": "FLUSH BINARY LOGS; PURGE BINARY LOGS BEFORE now()",
}


@dataclass(frozen=True)
class Changes:
    """Half are inserts, and a tenth deletes. The rest are updates, spread evenly over the table."""

    table: Table
    count: int
    per_transaction: int = 1000

    @property
    def _last_old(self) -> int:
        return self.table.rows - self.count // 2

    @property
    def _stride(self) -> int:
        return self._last_old // (self.count * 4 // 10)

    def start(self, db: Database) -> None:
        """Makes the table as it is before them, on a server that keeps no log for anybody."""
        key, number, *others = (column.name for column in self.table.columns)
        last = self._stride * self.count * 4 // 10
        stale = f"{number} - CASE WHEN {key} % {self._stride} = 0 AND {key} <= {last} THEN 1 ELSE 0 END"
        like = "(LIKE {} INCLUDING ALL)" if db.dialect == "postgres" else "LIKE {}"
        rest = "".join(f", {name}" for name in others)
        db.run(FORGET[db.dialect])
        db.run(f"""DROP TABLE IF EXISTS {NAME}; CREATE TABLE {NAME} {like.format(self.table.name)};
            INSERT INTO {NAME} SELECT -{key}, {number}{rest} FROM {self.table.name} WHERE {key} <= {self.count // 10};
            INSERT INTO {NAME} SELECT {key}, {stale}{rest} FROM {self.table.name} WHERE {key} <= {self._last_old}""")

    def transactions(self) -> list[str]:
        key, number = (column.name for column in self.table.columns[:2])

        def keys(n: int, tenths: int, first: int = 0, stride: int = 1) -> str:
            size = self.per_transaction * tenths // 10 * stride
            return f"{key} > {first + n * size} AND {key} <= {first + (n + 1) * size}"

        return [
            f"""BEGIN; INSERT INTO {NAME} SELECT * FROM {self.table.name} WHERE {keys(n, 5, self._last_old)};
            UPDATE {NAME} SET {number} = {number} + 1
                WHERE {keys(n, 4, 0, self._stride)} AND {key} % {self._stride} = 0;
            DELETE FROM {NAME} WHERE {keys(n, 1, -self.count // 10 - 1)}; COMMIT"""
            for n in range(self.count // self.per_transaction)
        ]

    def make(self, db: Database) -> None:
        with db.session() as session:
            for transaction in self.transactions():
                session.run(transaction)
