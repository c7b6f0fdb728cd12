"""main.py TRINO-HOME SEED"""

import sys
import tempfile
from pathlib import Path

import calls
import checks
import queries
import server
import views

with tempfile.TemporaryDirectory() as scratch, server.started(Path(sys.argv[1]), Path(scratch)) as trino:
    wrong = views.compare(trino, Path(scratch, "views"), int(sys.argv[2]))
    wrong += queries.compare(trino, Path(scratch, "asked"), int(sys.argv[2]))
    wrong += calls.compare(trino, Path(scratch, "calls"))
    wrong += checks.prove(trino, Path(scratch, "checks"))
sys.exit("\n".join(wrong) or 0)
