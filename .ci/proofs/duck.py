"""DuckDB in place of Athena: duck.py DATABASE sql STATEMENTS | duck.py DATABASE checks FOLDER RESULTS."""

import sys
from pathlib import Path

import duckdb

with duckdb.connect(sys.argv[1]) as lake:
    if sys.argv[2] == "sql":
        lake.execute(sys.argv[3])
    else:
        results = Path(sys.argv[4])
        results.mkdir()
        # The session's zone must make no difference to `checked_at`.
        lake.execute("SET TimeZone = 'Asia/Tokyo'")
        for number, path in enumerate(sorted(Path(sys.argv[3]).rglob("*.sql"))):
            query = path.read_text().replace("transform(", "list_transform(")
            lake.sql(query).write_csv(str(results / f"{number}.csv"))
