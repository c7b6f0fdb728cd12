"""Plants violations in Trino, runs the exported checks there, and sees `prove` count them."""

import csv
import json
from pathlib import Path

from lake import Repository, create
from server import SCHEMA, Trino

TABLES = {
    "buyers": {"id": "varchar"},
    "sales": {
        "id": "bigint",
        "buyer": "bigint",
        "state": "varchar",
        "day": "date",
        "price": "decimal(10,2)",
        "place": "row(town varchar)",
        "lines": "array(row(sku varchar, buyer varchar))",
        "tags": "map(varchar, varchar)",
    },
}
ROWS = {
    "buyers": "('1'), ('2')",
    "sales": """
        (1, 1, 'open', DATE '2026-03-01', 1.50, ROW('A'), ARRAY[ROW('a', '1')], MAP(ARRAY['k'], ARRAY['x'])),
        (1, 9, 'it''s', DATE '2026-03-02', 2.00, ROW(NULL), ARRAY[ROW(NULL, '7'), ROW('b', '2')], MAP(ARRAY['k'], ARRAY['y'])),
        (NULL, NULL, 'lost', DATE '2026-03-01', 1.50, NULL, NULL, NULL)""",
}
# Each claim, with the state that those rows give it.
CLAIMS = {
    ("buyers", "primary_key", "id"): "proved",
    ("sales", "primary_key", "id"): "refuted",
    ("sales.state", "required", "yes"): "proved",
    ("sales.buyer", "required", "yes"): "refuted",
    ("sales.state", "allowed_values", "open,it's,lost"): "proved",
    ("sales.day", "allowed_values", "2026-03-01"): "refuted",
    ("sales.price", "allowed_values", "1.5,2"): "proved",
    ("sales.buyer", "references", "shop.buyers.id"): "refuted",
    ("sales.place.town", "required", "yes"): "refuted",
    ("sales.lines[].sku", "required", "yes"): "refuted",
    ("sales.lines[].sku", "allowed_values", "a,b"): "proved",
    ("sales.lines[].buyer", "references", "shop.buyers.id"): "refuted",
    ("sales.tags{}", "allowed_values", "x"): "refuted",
}


def prove(trino: Trino, folder: Path) -> list[str]:
    """Returns what is wrong."""
    for table, columns in TABLES.items():
        create(trino, table, columns)
        trino.run(f"INSERT INTO {table} VALUES {ROWS[table]}")
    repository = Repository(folder)
    repository.purport("import", repository.export(TABLES, {}), "--at", "2026-01-01")
    for subject, claim, value in CLAIMS:
        repository.purport("set", f"{SCHEMA}.{subject}", f"{claim}={value}")
    queries, results = folder.with_name("queries"), folder.with_name("results")
    repository.purport("export", "--format", "checks", "--output", str(queries))
    results.mkdir()
    for number, path in enumerate(sorted(queries.rglob("*.sql"))):
        rows = trino.run(path.read_text().rstrip().removesuffix(";"))
        with (results / f"{number}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    repository.purport("prove", str(results))
    proofs = json.loads(repository.purport("proofs", "--format", "json"))["proofs"]
    states = {(proof["subject"], proof["claim"]): proof["state"] for proof in proofs}
    wrong = []
    for (subject, claim, _), wanted in CLAIMS.items():
        if (found := states.get((f"{SCHEMA}.{subject}", claim))) != wanted:
            wrong.append(f"{claim} of {subject} is {found}, not {wanted}")
    print(f"{len(CLAIMS) - len(wrong)} of {len(CLAIMS)} claims have the state that was planted")
    return wrong
