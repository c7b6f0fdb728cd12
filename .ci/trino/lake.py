"""Tables in Trino's spelling, the export that Glue would give for them, and a repository that governs them."""

import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

from server import SCHEMA, Trino

Columns = dict[str, str]


def hive_type(trino_type: str) -> str:
    text = re.sub(r"varchar(?!\()", "string", trino_type)
    text = text.replace("varbinary", "binary").replace("real", "float").replace("integer", "int")
    text, closers, spelled = re.sub(r"(\w+) (?=[a-z])", r"\1:", text).replace(", ", ","), [], ""
    for piece in re.split(r"(\w+\(|\))", text):
        if piece in ("array(", "map(", "row("):
            closers.append(">")
            piece = piece.replace("row", "struct").replace("(", "<")
        elif piece.endswith("("):
            closers.append(")")
        elif piece == ")":
            piece = closers.pop()
        spelled += piece
    return spelled


def create(trino: Trino, name: str, columns: Columns) -> None:
    trino.run(f"DROP TABLE IF EXISTS {name}")
    trino.run(f"CREATE TABLE {name} ({', '.join(f'{column} {kind}' for column, kind in columns.items())})")


class Repository:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        self.purport("init")

    def purport(self, *arguments: str) -> str:
        done = subprocess.run([os.environ["PURPORT"], *arguments], cwd=self.folder, capture_output=True, text=True)
        if done.returncode not in (0, 1):
            raise RuntimeError(f"purport {' '.join(arguments)}: {done.stderr}")
        return done.stdout

    def export(self, tables: dict[str, Columns], views: dict[str, str]) -> str:
        """Writes an export of these tables, and of these views as they are stored. Returns its path."""
        listed: list[dict[str, Any]] = []
        for name, columns in tables.items():
            described = [{"Name": column, "Type": hive_type(kind)} for column, kind in columns.items()]
            listed.append({"Name": name, "StorageDescriptor": {"Columns": described}})
        listed += [{"Name": name, "TableType": "VIRTUAL_VIEW", "ViewOriginalText": text} for name, text in views.items()]
        path = self.folder.with_suffix(".json")
        path.write_text(json.dumps({"TableList": [{**table, "DatabaseName": SCHEMA} for table in listed]}))
        return str(path)

    def govern(self, export: str) -> None:
        self.purport("import", export)
        self.purport("adopt")

    def findings(self, export: str, rule: str) -> list[dict[str, Any]]:
        return list(json.loads(self.purport("audit", "--export", export, "--rule", rule, "--format", "json"))["findings"])
