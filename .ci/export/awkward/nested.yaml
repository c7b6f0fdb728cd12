# Claims under structs, arrays and maps, and types that say little.
type: odd-db.nested
owner: platform
elements:
  id: {hive_type: bigint}
  parent: {hive_type: bigint, references: odd-db.nested.id}
  to:
    hive_type: struct<order:string,`Post Code`:string,geo:struct<lat:double>>
    owner: shipping
    fields:
      order: {allowed_values: [a]}
      "`Post Code`": {required: true, sensitivity: personal}
      geo.lat: {required: true}
  lines:
    hive_type: array<struct<sku:string,parts:array<struct<n:int>>>>
    fields:
      "[]": {required: true}
      "[].sku": {required: true, references: "odd-db.`it's \"x\"`.`{{ id }}`"}
      "[].parts[].n": {allowed_values: ["1", "2"]}
  attrs:
    hive_type: map<string,struct<x:string>>
    fields:
      "{}.x": {references: "odd-db.nested.lines[].sku"}
  code: {hive_type: string, references: "odd-db.nested.to.`Post Code`"}
  broken:
    hive_type: struct<a,b>
    fields:
      a: {required: true}
  either: {hive_type: "uniontype<int,string>"}
  bytes: {hive_type: binary, allowed_values: [ab]}
  empty: {hive_type: struct<>}
