"""Makes varied views, and changes to their tables, from a seed."""

import re
from random import Random

from lake import Columns

# Each kind of value, with the types that a column of it may have.
KINDS = {
    "int": ["bigint", "integer", "smallint"],
    "num": ["double", "real", "decimal(10,2)", "decimal(18,4)"],
    "text": ["varchar", "varchar", "varchar(20)", "char(3)"],
    "bool": ["boolean"],
    "day": ["date"],
    "time": ["timestamp(3)"],
    "bytes": ["varbinary"],
    "texts": ["array(varchar)"],
    "ints": ["array(bigint)", "array(integer)"],
    "map": ["map(varchar, varchar)"],
    "row": ["row(n bigint, s varchar)"],
    "rows": ["array(row(n bigint, s varchar))"],
}
ODD_TYPES = [
    "tinyint", "decimal(20,0)", "varchar(5)", "array(double)", "map(varchar, bigint)", "map(bigint, varchar)",
    "row(n varchar, s varchar)", "row(n bigint, s varchar, x date)", "row(s varchar)", "array(row(n double, s varchar))",
    "array(row(n bigint, s varchar, x date))",
]  # fmt: skip

# Ways to make each kind of value from others, parted by semicolons.
FORMS = {
    "int": """{int} + {int}; {int} * 2; -({int}); {int} % 7; length({text}); year({day}); month({time}); cardinality({texts});
        date_diff('day', {day}, {day}); coalesce({int}, 0); abs({int}); strpos({text}, 'a'); {ints}[1]; {row}.n;
        CAST({num} AS integer); TRY_CAST({text} AS bigint); EXTRACT(YEAR FROM {time}); greatest({int}, {int});
        CASE WHEN {bool} THEN {int} ELSE 0 END; nullif({int}, 0); array_max({ints}); element_at({rows}, 1).n;
        if({bool}, 1, {int}); position('a' IN {text}); reduce({ints}, 0, (s, x) -> s + x, s -> s); day_of_week({day});
        bitwise_and({int}, 3); array_position({texts}, 'a'); crc32({bytes}); mod({int}, 3); codepoint('a') + {int}""",
    "num": """{num} * {num}; {num} / 100; {int} * 1.5; {num} - {int}; round({num}, 1); floor({num}); sqrt({int}); ln({num});
        CAST({int} AS double); CAST({text} AS decimal(12,2)); to_unixtime({time}); coalesce({num}, {int}); power({num}, 2);
        least({num}, 1e2); abs({num}); CASE {text} WHEN 'a' THEN {num} END""",
    "text": """lower({text}); {text} || '-' || {text}; concat({text}, 'x'); substr({text}, 1, 3); trim({text});
        substring({text} FROM 2); split_part({text}, '@', 2); regexp_replace({text}, 'a', 'b'); CAST({int} AS varchar);
        CAST({day} AS varchar); date_format({time}, '%Y'); to_hex(sha256(to_utf8({text}))); to_base64({bytes}); {map}['k'];
        element_at({map}, 'k'); {texts}[1]; {row}.s; array_join({texts}, ','); json_extract_scalar({text}, '$.a');
        coalesce({text}, 'none'); CASE {int} WHEN 1 THEN 'one' ELSE {text} END; lpad({text}, 5, '0'); replace({text}, 'a');
        url_extract_host({text}); format('%s', {int}); concat_ws(',', {text}, {text}); regexp_extract({text}, 'a');
        json_format(CAST({map} AS json)); format_datetime({time}, 'yyyy'); upper(reverse({text})); typeof({int})""",
    "bool": """{int} = {int}; {int} > 0; {num} <= {int}; {text} = 'a'; {text} <> {text}; {text} LIKE 'a%'; {text} NOT LIKE '%b';
        {int} IN (1, 2); {text} NOT IN ('a', 'b'); {day} >= DATE '2026-01-01'; {time} < current_timestamp; NOT ({bool});
        {num} BETWEEN 1 AND 9; {day} NOT BETWEEN {day} AND {time}; {bool} AND {bool}; ({bool} OR {bool}); {int} IS NULL;
        {text} IS NOT DISTINCT FROM {text}; contains({texts}, 'a'); regexp_like({text}, 'a'); any_match({ints}, x -> x > 1);
        {time} > now() - INTERVAL '1' DAY; starts_with({text}, 'a'); {int} = ANY (VALUES 1, 2); CAST({int} AS boolean);
        arrays_overlap({ints}, {ints}); {row} IS NOT NULL""",
    "day": """date({time}); CAST({text} AS date); date_add('day', {int}, {day}); date_trunc('month', {day});
        {day} + INTERVAL '1' MONTH; from_iso8601_date({text}); coalesce({day}, current_date); last_day_of_month({day})""",
    "time": """date_trunc('hour', {time}); date_parse({text}, '%Y'); CAST({day} AS timestamp); {time} - INTERVAL '2' HOUR;
        CAST(from_unixtime({int}) AS timestamp); CAST({time} AT TIME ZONE 'UTC' AS timestamp); greatest({time}, {day})""",
    "bytes": "md5({bytes}); to_utf8({text}); from_hex({text})",
    "texts": """split({text}, ','); map_keys({map}); transform({rows}, r -> r.s); filter({texts}, x -> x <> '');
        ARRAY[{text}, 'b']; array_distinct({texts}); {texts} || {texts}; transform({ints}, x -> CAST(x AS varchar))""",
    "ints": "ARRAY[{int}, {int}]; transform({ints}, x -> x + 1); array_sort({ints}); slice({ints}, 1, 2); sequence(1, {int})",
    "map": "map_filter({map}, (k, v) -> v <> ''); map(ARRAY['a'], ARRAY[{text}]); transform_values({map}, (k, v) -> upper(v))",
    "row": "CAST(ROW({int}, {text}) AS row(n bigint, s varchar)); {rows}[1]",
    "rows": "filter({rows}, r -> r.n > 0); CAST(json_parse({text}) AS array(row(n bigint, s varchar)))",
}
AGGREGATES = """sum({int}); sum({num}); avg({int}); avg({num}); max({text}); min({day}); max({int}); count(DISTINCT {text});
    count_if({bool}); array_agg({int}); max_by({text}, {time}); bool_or({bool}); stddev({num}); arbitrary({row});
    approx_percentile({num}, 0.5); sum({int}) FILTER (WHERE {bool}); map_agg({text}, {int})"""

# `{a}`, `{b}` and `{c}` are the tables. `{kind@a}` is an expression on the columns of one, and `{any@ab}` on two.
QUERIES = """
    SELECT {any@a} x, {any@a} AS y, {any@a} z FROM {a} WHERE {bool@a}
    SELECT {any@a} x, {any@a} y FROM {a} ORDER BY {int@a} ASC LIMIT 10
    SELECT * FROM {a} WHERE {bool@a}
    SELECT DISTINCT {text@a} x, {int@a} y FROM {a}
    SELECT {any@ab} x, {any@ab} y FROM {a} l INNER JOIN {b} AS r ON l.id = r.id WHERE {bool@ab}
    SELECT id, {any@ab} x FROM {a} LEFT OUTER JOIN {b} USING (id)
    SELECT {any@abc} x FROM {a} l JOIN {b} m ON {int@a} = {int@b} LEFT JOIN {c} r ON r.id = m.id AND {bool@c}
    SELECT {text@a} k, {aggregate@a} x, {aggregate@a} y FROM {a} GROUP BY 1 HAVING count(*) > 1
    SELECT {aggregate@a} x FROM {a} WHERE {bool@a}
    WITH first AS (SELECT id, {int@a} n, {text@a} s FROM {a}) SELECT n + 1 x, upper(s) y, {any@b} z FROM first JOIN {b} USING (id)
    WITH every AS (SELECT * FROM {a}) SELECT {any@a} x FROM every
    SELECT {int@a} x, {text@a} y FROM {a} UNION ALL SELECT {int@b}, {text@b} FROM {b}
    SELECT {num@a} x FROM {a} EXCEPT SELECT {int@b} FROM {b}
    SELECT id FROM (SELECT * FROM {a} UNION ALL SELECT * FROM {twin})
    SELECT id, item FROM {a} CROSS JOIN UNNEST({texts@a}) AS u(item) WHERE item <> ''
    SELECT id, k, v FROM {a}, UNNEST({map@a}) u(k, v)
    SELECT n * 2 x, s, place FROM {a} CROSS JOIN UNNEST({rows@a}) WITH ORDINALITY u(n, s, place)
    SELECT id, row_number() OVER (PARTITION BY {text@a} ORDER BY {time@a} DESC) x, lag({any@a}) OVER (ORDER BY id) y FROM {a}
    SELECT {any@a} x FROM {a} WHERE {int@a} IN (SELECT {int@b} FROM {b})
    SELECT {any@a} x FROM {a} o WHERE NOT EXISTS (SELECT 1 FROM {b} i WHERE i.id = o.id AND {bool@b})
    SELECT id, (SELECT max({num@b}) FROM {b}) x FROM {a}
    SELECT id, ({row@a}).* AS (x, y) FROM {a}
"""


def forms(text: str) -> list[str]:
    return [form.strip() for form in text.split(";")]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self.tables: dict[str, Columns] = {}
        for name in ("orders", "people", "visits"):
            typed = {f"{name[0]}_{kind}": self.random.choice(types) for kind, types in KINDS.items()}
            self.tables[name] = {"id": "bigint", **typed}
        self.tables["old_orders"] = dict(self.tables["orders"])

    def expression(self, kind: str, tables: list[str], depth: int) -> str:
        if kind == "any":
            kind = self.random.choice([*KINDS, "int", "text", "text"])
        if kind != "aggregate" and (depth == 0 or self.random.random() < 0.35):
            return f"{self.random.choice(tables)[0]}_{kind}"
        form = self.random.choice(forms(AGGREGATES if kind == "aggregate" else FORMS[kind]))
        return re.sub(r"\{(\w+)\}", lambda found: self.expression(found[1], tables, depth - 1), form)

    def query(self) -> str:
        template = self.random.choice(QUERIES.strip().splitlines()).strip()
        names = ["orders", "people", "visits"]
        if "{twin}" not in template:
            self.random.shuffle(names)
        tables = {**dict(zip("abc", names)), "twin": "old_orders"}

        def filled(found: re.Match[str]) -> str:
            return self.expression(found[1], [tables[it] for it in found[2]], 2) if found[2] else tables[found[1]]

        return re.sub(r"\{(\w+)@?(\w*)\}", filled, template)

    def change(self) -> tuple[str, str, Columns]:
        """What is done, to which table, and its columns afterwards."""
        table = self.random.choice(list(self.tables))
        columns = dict(self.tables[table])
        # Most views use the plain kinds, so most changes are to those.
        column = self.random.choice([*columns, *list(columns)[:4], *list(columns)[:4]])
        other_type = self.random.choice([*ODD_TYPES, *2 * [kind for types in KINDS.values() for kind in types]])
        action = self.random.choice(["add", "drop", "rename", "retype", "retype", "retype", "retype"])
        if action == "add":
            # A name that another table has may make a bare name ambiguous.
            column = self.random.choice([name for it in self.tables.values() for name in it if name not in columns])
        if action in ("add", "retype"):
            columns[column] = other_type
        elif action == "drop":
            del columns[column]
        else:
            columns = {f"{name}_2" if name == column else name: kind for name, kind in columns.items()}
        return f"{action} {table}.{column} {columns.get(column, '')}", table, columns
