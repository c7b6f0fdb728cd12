// Builds repositories with the real binary, and returns the paths of their reports.

import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";

const NOW = "2026-06-01T12:00:00Z";

/** Each of these runs, loads or hides something if it is ever taken for markup. */
export const HOSTILE =
  '</script><script>window.hacked=1</script><!--<script><img src=x onerror="window.hacked=1">{{ 7*7 }}&amp;';
export const HOSTILE_TABLE = "<img/src=x>&id=#%";

function run(folder, program, parameters, time = NOW) {
  const env = { PATH: process.env.PATH, HOME: folder, GIT_CONFIG_NOSYSTEM: "1" };
  for (const role of ["AUTHOR", "COMMITTER"]) {
    Object.assign(env, {
      [`GIT_${role}_NAME`]: "Test",
      [`GIT_${role}_EMAIL`]: "test@example.com",
      [`GIT_${role}_DATE`]: time,
    });
  }
  mkdirSync(folder, { recursive: true });
  return execFileSync(program, parameters, { cwd: folder, env, stdio: "pipe" });
}

function purport(folder, ...parameters) {
  return run(folder, resolve(process.env.PURPORT), ["--quiet", "--now", NOW, ...parameters]);
}

/** What a command says as JSON, also where it exits with 1. */
export function answer(folder, ...parameters) {
  try {
    return JSON.parse(purport(folder, ...parameters, "--format", "json"));
  } catch (error) {
    if (error.status !== 1) throw error;
    return JSON.parse(error.stdout);
  }
}

function commit(folder, time) {
  run(folder, "git", ["add", "-A"]);
  run(folder, "git", ["commit", "-qm", "Change the model"], time);
}

function table(database, name, columns, description = "A table") {
  return {
    Name: name,
    DatabaseName: database,
    TableType: "EXTERNAL_TABLE",
    Description: description,
    Parameters: { classification: "parquet" },
    PartitionKeys: [],
    StorageDescriptor: {
      Columns: columns.map(([Name, Type, Comment]) => ({ Name, Type, Comment })),
      Location: `s3://lake/${name}/`,
    },
  };
}

function snapshot(folder, tables, time) {
  mkdirSync(join(folder, "exports"), { recursive: true });
  writeFileSync(join(folder, "exports/all.json"), JSON.stringify({ TableList: tables }));
  purport(folder, "import", "exports/all.json", "--complete", "--at", time);
}

// The snapshots here are months older than the reports of them.
function start(folder) {
  purport(folder, "init");
  appendFileSync(join(folder, "purport.yaml"), "max_snapshot_age: 1y\n");
}

function governing(folder, tables) {
  start(folder);
  snapshot(folder, tables, "2026-03-01T06:00:00Z");
  purport(folder, "adopt");
}

export function report(folder, ...flags) {
  purport(folder, ...flags, "report");
  return join(folder, "report.html");
}

export function demo(folder) {
  purport(folder, "demo", ".");
  return join(folder, "report.html");
}

/** The report on an existing repository, a month after its last snapshot. */
export function neglected(folder) {
  run(folder, resolve(process.env.PURPORT), ["--now", "2026-07-01", "report", "--output", "later.html"]);
  return join(folder, "later.html");
}

/** A copy of a repository with these keys in its policy. */
export function withPolicy(folder, origin, policy) {
  run(folder, "git", ["clone", "-q", origin, "."]);
  const file = join(folder, "purport.yaml");
  const isReplaced = (entry) => entry.split(":")[0] in policy;
  const kept = readFileSync(file, "utf8")
    .split(/^(?=\S)/m)
    .filter((entry) => !isReplaced(entry));
  const added = Object.entries(policy).map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`);
  writeFileSync(file, [...kept, ...added].join(""));
  return folder;
}

/** Two sources, a view, two jobs, a dashboard and some queries. */
export function estate(folder, policy = {}) {
  const bundle = resolve("tests/fixtures/release-0.3.0/repository.bundle");
  return withPolicy(folder, bundle, { max_snapshot_age: "1y", ...policy });
}

/** Staging has lost a column. Its report needs `--env staging`. */
export function staged(folder) {
  governing(folder, [
    table("shop", "t", [
      ["id", "int"],
      ["email", "string"],
    ]),
  ]);
  appendFileSync(join(folder, "purport.yaml"), 'environments: {staging: {databases: {"stg_*": "*"}}}\n');
  purport(folder, "set", "shop.t.email", "sensitivity=personal", "required=yes");
  purport(folder, "set", "shop.t.id", "sensitivity=personal");
  writeFileSync(
    join(folder, "exports/all.json"),
    JSON.stringify({ TableList: [table("stg_shop", "t", [["id", "int"]])] }),
  );
  purport(folder, "--env", "staging", "import", "exports/all.json");
  return folder;
}

/** What a reader could take for more, or less, than it is. */
export function misleading(folder) {
  const view = (name, query, columns) => ({
    ...table("bi", name, columns),
    TableType: "VIRTUAL_VIEW",
    ViewOriginalText: query,
  });
  const many = Array.from({ length: 120 }, (_, index) => [`c${index}`, "int"]);
  const tables = (drifted) => [
    table("s", "t", [
      ["id", drifted ? "string" : "int"],
      ["email", "string"],
      ...(drifted ? [] : [["gone", "int"]]),
    ]),
    {
      ...table(
        "s",
        "csv",
        drifted
          ? [
              ["b", "int"],
              ["a", "int"],
            ]
          : [
              ["a", "int"],
              ["b", "int"],
            ],
      ),
      Parameters: drifted ? {} : { classification: "csv" },
    },
    table("s", "wide", many),
    table("s", "t_id_notes", [["x", "int"]], "About s.t.id"),
    view("on_gone", "SELECT gone\nFROM s.t", [["gone", "int"]]),
    view("unparsed", "SELECT ((", [["x", "int"]]),
    ...Array.from({ length: 17 }, (_, index) => view(`v${index}`, "SELECT id FROM s.t", [["id", "int"]])),
  ];
  governing(folder, tables(false));
  appendFileSync(join(folder, "purport.yaml"), "min_coverage: {fields: {defined: 100}}\n");
  purport(folder, "set", "s.t.email", "sensitivity=personal", "required=yes");
  appendFileSync(
    join(folder, "model/s/t.yaml"),
    "  ssn: {hive_type: string, planned: 2027-01-01, sensitivity: restricted}\n",
  );
  commit(folder, "2026-03-02T00:00:00Z");
  purport(folder, "set", "s.wide.*", "definition=A number");
  commit(folder, "2026-03-03T00:00:00Z");
  snapshot(folder, tables(false).slice(1), "2026-03-10T06:00:00Z");
  purport(folder, "retract", "catalog", "--reason", "Wrong role");
  snapshot(folder, tables(true), "2026-04-01T06:00:00Z");
  purport(folder, "waive", "field-order-drift", "s.csv", "--reason", "Known");
  return report(folder);
}

export function shallowClone(folder, origin) {
  run(folder, "git", ["clone", "-q", "--depth=3", "--no-single-branch", `file://${origin}`, "."]);
  return report(folder);
}

/** Hostile text on both sides, and a model that could not be read for ten days. */
export function hostile(folder) {
  const odd = (type) =>
    table(
      "odd",
      HOSTILE_TABLE,
      [
        ["__proto__", type, HOSTILE],
        ["s", "struct<`</script>`:int>", "a\u202eb\x7f"],
      ],
      HOSTILE,
    );
  const plain = table("odd", "plain", [["id", "int"]]);
  const file = join(folder, "model/odd/plain.yaml");
  governing(folder, [odd("int"), plain]);
  appendFileSync(file, `definition: ${JSON.stringify(HOSTILE)}\nowner: ${JSON.stringify(HOSTILE)}\n`);
  commit(folder, "2026-03-02T00:00:00Z");
  const sound = readFileSync(file);
  appendFileSync(file, "[");
  commit(folder, "2026-03-10T00:00:00Z");
  writeFileSync(file, sound);
  commit(folder, "2026-03-20T00:00:00Z");
  snapshot(folder, [odd(HOSTILE), plain], "2026-04-01T06:00:00Z");
  return report(folder);
}

/** `count` tables of 25 columns in 40 databases; in every tenth, a column has drifted. */
export function large(folder, count) {
  const columns = (number, drifted) => [
    [`key_${number}`, drifted && number % 10 === 0 ? "string" : "bigint", `Identifies row ${number}`],
    ["address", `struct<street:string,geo:struct<lat:double,inner_${number}:double>>`],
    ...Array.from({ length: 23 }, (_, index) => [
      `column_${(number * 7 + index) % 2000}`,
      index % 2 ? "string" : "int",
    ]),
  ];
  const tables = (drifted) =>
    Array.from({ length: count }, (_, number) =>
      table(`db${number % 40}`, `table_${number}`, columns(number, drifted)),
    );
  governing(folder, tables(false));
  commit(folder, "2026-03-02T00:00:00Z");
  snapshot(folder, tables(true), "2026-04-01T06:00:00Z");
  return report(folder);
}

export function ungoverned(folder) {
  start(folder);
  snapshot(folder, [table("db", "t", [["id", "int"]])], "2026-03-01T06:00:00Z");
  return report(folder);
}

/** A dropped and a planned table, a wide and deep one, owners of fields only, and awkward values. */
export function awkward(folder) {
  const members = (count) => Array.from({ length: count }, (_, index) => `m${index}:int`).join(",");
  const tables = (drifted) => [
    table("z", "events", [
      ["src_endpoint", `struct<ip:${drifted ? "bigint" : "string"},port:int>`],
      ["resources", "array<struct<uid:string>>"],
      ["pair", drifted ? "struct<b:int,a:int>" : "struct<a:int,b:int>"],
      ["buyer", drifted ? "string" : "int", drifted ? "Rewritten by a crawler" : "Who bought"],
      ["a_very_long_field_name_that_has_no_meaning_written_down", "string"],
      ["deep", `struct<inner:struct<${members(450)}>>`],
      ["last", "int"],
    ]),
    table("a", "people", [["id", "int"]]),
    ...Array.from({ length: 6 }, (_, index) => table("z", `t${index}`, [["id", drifted ? "string" : "int"]])),
    ...(drifted ? [] : [table("a", "dropped", [["id", "int"]])]),
  ];
  governing(folder, tables(false));
  const set = (...claims) => purport(folder, "set", ...claims);
  set("z.events", "owner=shop");
  set("a.people", "owner=crm");
  set("z.events.src_endpoint", "owner=network");
  set("z.events.last", "owner=quiet-team", "formerly=final");
  set("z.events.buyer", "references=a.people.id");
  set(
    "z.events.a_very_long_field_name_that_has_no_meaning_written_down",
    'allowed_values=["Smith, J", "", x]',
  );
  writeFileSync(
    join(folder, "model/a/planned.yaml"),
    "type: a.planned\nplanned: 2027-01-01\nformerly: [a.idea]\n",
  );
  commit(folder, "2026-03-02T00:00:00Z");
  purport(folder, "adopt", "--nested", "z.events");
  commit(folder, "2026-03-03T00:00:00Z");
  snapshot(folder, tables(true), "2026-04-01T06:00:00Z");
  snapshot(folder, tables(true), "2026-05-01T06:00:00Z");
  purport(
    folder,
    "waive",
    "dataset-removed",
    "a.dropped",
    "--reason",
    "Archived in spring",
    "--until",
    "2026-09-30",
  );
  return report(folder);
}
