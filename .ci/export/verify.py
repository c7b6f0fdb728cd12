"""Reads the exports with other people's parsers: verify.py plant|check SCRATCH."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import duckdb
import sqlglot
import yaml
from jsonschema import Draft202012Validator
from markdown_it import MarkdownIt

HERE = Path(__file__).parent
MODELS = ["demo", "awkward"]
AWKWARD = yaml.safe_load((HERE / "awkward/select.yaml").read_text())


def expect(found: object, wanted: object, what: object) -> None:
    if found != wanted:
        sys.exit(f"{what}:\n  found  {found!r}\n  wanted {wanted!r}")


def files(folder: Path, pattern: str) -> list[Path]:
    found = sorted(folder.rglob(pattern))
    expect(bool(found), True, f"{folder} has {pattern}")
    return found


def check_sql(scratch: Path, model: str) -> None:
    """Parses every query, and runs those of the databases that have planted tables."""
    wanted = json.loads((HERE / "violations.json").read_text())[model]
    planted = {subject.split(".")[0] for subject in wanted}
    found: dict[str, dict[str, int]] = {}
    with duckdb.connect(scratch / "lake.duckdb", read_only=True) as lake:
        for path in files(scratch / model / "sql", "*.sql"):
            for query in sqlglot.parse(path.read_text(), read="athena"):
                if query is None or isinstance(query, sqlglot.exp.Semicolon):
                    continue
                expect(type(query), sqlglot.exp.Select, path)
                if path.parent.name in planted:
                    [(subject, claim, count)] = lake.execute(query.sql("duckdb")).fetchall()
                    found.setdefault(subject, {})[claim] = count
    for subject in sorted(found.keys() | wanted.keys()):
        expect(found.get(subject), wanted.get(subject), f"violations of {subject}")


def check_rows(folder: Path) -> None:
    """A row that keeps the claims is valid, and each that breaks one is not."""
    select = {"from": 1, "a b": "", "a_b": "", 'q"t': "", "{{ x }}|`": "", "no": "007", "number": 7, "flag": None}
    nested = {"to": {"Post Code": "N1", "geo": None}, "lines": [{"sku": "a", "parts": [{"n": 1}]}]}
    cases: list[tuple[str, Any, list[dict[str, Any]]]] = [
        ("select", select, [{"from": None}, {"from": 2**63}, {"no": False}, {"number": "007"}, {"flag": False}]),
        ("nested", nested, [{"to": {}}, {"lines": [None]}, {"attrs": {"k": {"x": 1}}}, {"broken": {"a": None}}]),
    ]
    for table, row, faults in cases:
        validator = Draft202012Validator(json.loads((folder / f"odd-db/{table}.schema.json").read_text()))
        validator.validate(row)
        for fault in faults:
            expect(validator.is_valid(row | fault), False, f"{table} with {fault} is valid")


def relationships(node: object) -> Iterator[str]:
    if isinstance(node, dict):
        yield from (each["to"] for each in node.get("relationships", []))
        node = list(node.values())
    if isinstance(node, list):
        for inner in node:
            yield from relationships(inner)


def check_relationships(folder: Path) -> None:
    """The linter looks only at a reference's form, so follow each to its property."""
    references = [(path, to) for path in files(folder, "*.yaml") for to in relationships(yaml.safe_load(path.read_text()))]
    expect(bool(references), True, f"{folder} has relationships")
    for path, to in references:
        file, _, pointer = to.rpartition("#/")
        node = yaml.safe_load((path.parent / file if file else path).read_text())
        steps = pointer.split("/")
        for section, wanted in zip(steps[::2], steps[1::2]):
            matches = [each for each in node[section] if each["id"] == wanted]
            expect(len(matches), 1, f"targets of {to} in {path}")
            node = matches[0]


def check_markdown(folder: Path) -> None:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    harmless = {"text", "code_inline", "strong_open", "strong_close", "link_open", "link_close"}
    for path in files(folder, "*.md"):
        blocks = parser.parse(path.read_text())
        expect([block.type for block in blocks].count("html_block"), 1, f"HTML in {path}, with the first comment")
        expect([block.tag for block in blocks].count("h1"), 2, f"title tags in {path}")
        for token in (token for block in blocks for token in block.children or []):
            expect(token.type in harmless, True, f"{token.type} in {path} is harmless")
            if token.type == "link_open":
                target = path.parent / unquote(str(token.attrs["href"]))
                expect(target.is_file(), True, f"{target}, linked from {path}, exists")


def check_dbt(project: Path) -> None:
    """Texts come back as written, and dbt's own tests find what was planted."""
    manifest = json.loads((project / "target/manifest.json").read_text())
    source = manifest["sources"]["source.lake.odd-db.select"]
    expect(source["description"], AWKWARD["definition"], "the description after Jinja")
    expect(source["config"]["meta"]["owner"], AWKWARD["owner"], "the owner after Jinja")
    expect(list(source["columns"]), list(AWKWARD["elements"]), "the columns after Jinja")
    found = {}
    for result in json.loads((project / "target/run_results.json").read_text())["results"]:
        test = manifest["nodes"][result["unique_id"]]["test_metadata"]
        found[f"{test['name']} {test['kwargs']['column_name']}"] = result["failures"]
    wanted = json.loads((HERE / "violations.json").read_text())["dbt"]
    for name in sorted(found.keys() | wanted.keys()):
        expect(found.get(name), wanted.get(name), f"failures of dbt's {name}")


def main(step: str, scratch: Path) -> None:
    if step == "plant":
        with duckdb.connect(scratch / "lake.duckdb") as lake:
            lake.execute((HERE / "planted.sql").read_text())
        return
    for model in MODELS:
        check_sql(scratch, model)
        check_relationships(scratch / model / "odcs")
        check_markdown(scratch / model / "markdown")
        for path in files(scratch / model / "json-schema", "*.json"):
            Draft202012Validator.check_schema(json.loads(path.read_text()))
    check_rows(scratch / "awkward/json-schema")
    check_dbt(scratch / "awkward/dbt")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
