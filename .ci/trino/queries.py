"""Compares `check-sql` with what Trino makes of the same queries: generated ones, on changed tables, and others."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import Generator
from lake import Repository, create
from server import SCHEMA, Trino

ROUNDS = 8
QUERIES_PER_ROUND = 100
LEAST_FOUND = 0.8
# Versions differ on whether a `char` is taken for a `varchar`, so purport is right not to call such a query broken.
ABOUT_CHAR = re.compile(r"\bchar\(\d+\)")
# What people write, and no view can hold. {t} is a table, and {c} one of its columns.
BY_HAND = [
    "SELECT {c}, {c} FROM {t} ORDER BY {c}",
    "SELECT {c} AS x, count(*) FROM {t} GROUP BY 1 HAVING count(*) > 1 ORDER BY x LIMIT 5",
    "SELECT * FROM {t} a CROSS JOIN {t} b",
    "SELECT a.*, b.* FROM {t} a JOIN {t} b USING ({c}) ORDER BY 1",
    "SELECT count(*), max({c}) FROM {t} OFFSET 1 FETCH FIRST 2 ROWS ONLY",
    "SELECT \"{c}\" FROM \"{t}\" WHERE {c} IS NULL OR {c} = NULL",
    "SELECT x FROM (SELECT {c} FROM {t}) AS r (x) UNION ALL SELECT NULL ORDER BY x",
    "WITH {t} AS (SELECT 1 AS other) SELECT other FROM {t}",
    "SELECT table_name FROM information_schema.columns",
    "SELECT current_date, current_user, 1",
    "TABLE {t}",
    "VALUES (1, 'a'), (2, 'b')",
]


def compare(trino: Trino, folder: Path, seed: int) -> list[str]:
    """Returns what is wrong."""
    generator, repository = Generator(seed + 1), Repository(folder)
    wrong, valid, refused, found = [], 0, 0, 0
    for _ in range(ROUNDS):
        tables = dict(generator.tables)
        for _, table, columns in (generator.change() for _ in range(3)):
            tables[table] = columns
        for table, columns in tables.items():
            create(trino, table, columns)
        repository.purport("import", repository.export(tables, {}))
        table = generator.random.choice(list(tables))
        queries = [text.format(t=table, c=generator.random.choice(list(tables[table]))) for text in BY_HAND]
        queries += [generator.query() for _ in range(QUERIES_PER_ROUND)]
        with ThreadPoolExecutor(3) as pool:
            verdicts = list(pool.map(trino.why_refused, [f"EXPLAIN (TYPE VALIDATE) {query}" for query in queries]))
        (folder / "queries.sql").write_text("".join(" ".join(query.splitlines()) + ";\n" for query in queries))
        problems = json.loads(repository.purport("check-sql", "queries.sql", "--database", SCHEMA, "--format", "json"))["problems"]
        ours = {problem["line"]: problem["message"] for problem in problems if problem["kind"] == "fails"}
        for line, (query, refusal) in enumerate(zip(queries, verdicts), 1):
            if line in ours and not refusal:
                wrong.append(f"check-sql calls a valid query broken: {ours[line]}\n  {query}")
            if refusal and ABOUT_CHAR.search(refusal):
                continue
            valid, refused, found = valid + (not refusal), refused + bool(refusal), found + (bool(refusal) and line in ours)
    print(f"{valid} valid queries, {len(wrong)} of them called broken; {found} of {refused} refused ones found, leaving out those about `char`")
    return wrong + [f"check-sql found under {LEAST_FOUND:.0%} of Trino's refusals"] * (found < LEAST_FOUND * refused)
