# Keywords, quotes, Jinja, markup and control characters, in names and in values.
type: odd-db.select
kind: table
description: From the catalog
definition: "{{ ref('gone') }} {% endraw %} {# x #} <script>alert(1)</script> | *b* [a](b) ${HOME}\n# no heading \e[31m"
owner: "{{ team }}"
tags: ["no", "{{ tag }}"]
meta: {note: "{% if %}"}
primary_key: [from, "a b"]
partition_keys: [day, from]
elements:
  from: {hive_type: bigint, required: true}
  a b: {hive_type: string, required: true}
  a_b: {hive_type: string, required: true}
  a.b: {hive_type: string, references: "odd-db.`it's \"x\"`.`{{ id }}`"}
  'q"t': {hive_type: string, required: true}
  "{{ x }}|`": {hive_type: string, required: true, unconfirmed: "retyped\nDROP TABLE x; --"}
  "no": {hive_type: varchar(20), allowed_values: ["no", "007", "{{ 1 }}", "", "a|b"]}
  text: {hive_type: string, allowed_values: ["it's", "var('x')", "a\nb", 'back\', "--;"]}
  number: {hive_type: int, allowed_values: ["007", "-1"]}
  ratio: {hive_type: float, allowed_values: ["0.1", "0.0000001"]}
  price: {hive_type: "decimal(30,5)", allowed_values: ["1.50", "12345678901234567890.00001"]}
  flag: {hive_type: boolean, allowed_values: ["TRUE"]}
  day: {hive_type: date, allowed_values: ["2026-03-01"]}
  moment: {hive_type: timestamp, allowed_values: ["2026-03-01T06:00:00.250+01:00"]}
  untyped: {allowed_values: ["1"]}
  loose: {hive_type: string, references: odd-db.nested.id}
  soon: {hive_type: string, required: true, planned: "2999-01-01"}
  old: {hive_type: string, required: true, deprecated: Use text.}
