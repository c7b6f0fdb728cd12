"""Creates views in Trino, changes their tables, and compares `view-broken` with what Trino then refuses."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generator import Generator
from lake import Repository, create
from server import SCHEMA, Trino

VIEWS = 160
LEAST_PAIRS = 2_000
LEAST_CHANGES = 120
VIEWS_PER_CHANGE = 18
LEAST_FOUND = 0.95


def as_written(stored: str, query: str) -> str:
    """The stored view, had Trino not reformatted its query."""
    definition = {**json.loads(base64.b64decode(stored.split()[3])), "originalSql": query}
    return f"/* Presto View: {base64.b64encode(json.dumps(definition).encode()).decode()} */"


def compare(trino: Trino, folder: Path, seed: int) -> list[str]:
    """Returns what is wrong."""
    generator, queries = Generator(seed), dict[str, str]()
    for table, columns in generator.tables.items():
        create(trino, table, columns)
    while len(queries) < VIEWS:
        name, query = f"v{len(queries)}", generator.query()
        if trino.why_refused(f"CREATE VIEW {name} AS {query}") is None:
            queries[name] = query
    views = {name: trino.stored_view(name) for name in queries}
    repository = Repository(folder)
    repository.govern(repository.export(generator.tables, {name: as_written(views[name], queries[name]) for name in views}))
    export, wrong = repository.export(generator.tables, views), []
    for rule in ("view-sql-drift", "view-broken", "lineage-unknown"):
        for found in repository.findings(export, rule):
            wrong.append(f"{rule} before any change: {found['message']}\n  {found['governed']}\n  {found['observed']}")

    pairs = changes = refusals = 0
    missed = []
    while pairs < LEAST_PAIRS or changes < LEAST_CHANGES:
        change, table, columns = generator.change()
        readers = [name for name, query in queries.items() if re.search(rf"\b{table}\b", query)]
        # Views that name the column come first, since they are the ones that a change can break.
        generator.random.shuffle(readers)
        readers.sort(key=lambda name: re.search(rf"\b{change.split()[1].split('.')[1]}\b|\* FROM", queries[name]) is None)
        readers = readers[:VIEWS_PER_CHANGE]
        create(trino, table, columns)
        with ThreadPoolExecutor(3) as pool:
            verdicts = list(pool.map(trino.why_refused, [f"EXPLAIN (TYPE VALIDATE) SELECT * FROM {it}" for it in readers]))
        create(trino, table, generator.tables[table])
        findings = repository.findings(repository.export({**generator.tables, table: columns}, views), "view-broken")
        ours = {found["subject"]: found["message"] for found in findings}
        for name, refusal in zip(readers, verdicts):
            message = ours.get(f"{SCHEMA}.{name}")
            if message and not refusal:
                wrong.append(f"false view-broken after {change}: {message}\n  {queries[name]}")
            if refusal and not message:
                missed.append(f"missed after {change}: {refusal[-160:]}\n  {queries[name]}")
        pairs, changes = pairs + len(readers), changes + 1
        refusals += sum(refusal is not None for refusal in verdicts)
    found_share = 1 - len(missed) / refusals
    print(*missed, sep="\n")
    print(f"{changes} changes, {pairs} pairs, {refusals} refused by Trino, {found_share:.1%} of those found")
    return wrong + [f"under {LEAST_FOUND:.0%} of Trino's refusals were found"] * (found_share < LEAST_FOUND)
