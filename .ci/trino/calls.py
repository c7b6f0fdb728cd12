"""Makes a view of each function, operator and cast that Trino accepts on our types. None may count as broken."""

import re
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path

from lake import Repository, create
from server import Trino

COLUMNS = {
    "flag": "boolean",
    "tiny": "tinyint",
    "small": "smallint",
    "whole": "integer",
    "big": "bigint",
    "money": "decimal(10,2)",
    "rough": "real",
    "fine": "double",
    "words": "varchar",
    "short": "varchar(9)",
    "code": "char(3)",
    "bytes": "varbinary",
    "day": "date",
    "moment": "timestamp(3)",
    "list": "array(bigint)",
    "pairs": "map(bigint, bigint)",
    "place": "row(n bigint)",
}
# By how `SHOW FUNCTIONS` starts to spell a parameter. A single letter stands for any type.
ARGUMENTS = {
    **{kind.split("(")[0]: name for name, kind in COLUMNS.items()},
    "json": "json_parse(words)",
    "JsonPath": "words",
    "JoniRegExp": "words",
    "CodePoints": "words",
    "interval": "(moment - moment)",
}
OPERATORS = ["+", "-", "*", "||", "=", "<"]


def calls(trino: Trino) -> list[str]:
    found = set()
    for function in trino.run("SHOW FUNCTIONS"):
        parameters = re.sub(r"\((?:[^()]|\([^()]*\))*\)", "", function["Argument Types"]).split(", ")
        arguments = ["big" if len(it) == 1 else ARGUMENTS.get(it.split(" ")[0], "?") for it in parameters if it]
        if "?" not in arguments:
            window = " OVER (ORDER BY big)" if function["Function Type"] == "window" else ""
            found.add(f"{function['Function']}({', '.join(arguments)}){window}")
    operands = [*(name for name in COLUMNS if name not in ("tiny", "small", "short")), ARGUMENTS["json"], ARGUMENTS["interval"]]
    found |= {f"{left} {operator} {right}" for left, operator, right in product(operands, OPERATORS, operands)}
    found |= {f"coalesce({left}, {right})" for left, right in product(COLUMNS, COLUMNS)}
    found |= {f"CAST({value} AS {kind})" for value, kind in product(operands, [*COLUMNS.values(), "json"])}
    return sorted(found)


def compare(trino: Trino, folder: Path) -> list[str]:
    """Returns what is wrong."""
    create(trino, "typed", COLUMNS)
    named = {f"call{number}": call for number, call in enumerate(calls(trino))}

    def is_created(name: str) -> bool:
        try:
            return trino.why_refused(f"CREATE VIEW {name} AS SELECT {named[name]} x FROM typed") is None
        except RuntimeError:
            # Trino fails internally on a few of its own functions.
            return False

    with ThreadPoolExecutor(3) as pool:
        views = {name: trino.stored_view(name) for name, created in zip(named, pool.map(is_created, named)) if created}
    repository = Repository(folder)
    broken = repository.findings(repository.export({"typed": COLUMNS}, views), "view-broken")
    print(f"{len(views)} valid calls, {len(broken)} of them called broken")
    return [f"false view-broken for {named[found['subject'].split('.')[1]]}: {found['message']}" for found in broken]
