//! A seeded lake. Every table follows from its number and the day, so none has to be kept in memory.

use std::fs::File;
use std::io::{BufWriter, Result, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use itertools::Itertools;
use serde_json::{Value, json};

const SEED: u64 = 0x5EED_2026;
pub const COLUMNS: usize = 25;
pub const VIEW_COLUMNS: usize = 12;
const NESTED: [&str; 3] = [
    "struct<name:string,postcode:string,geo:struct<lat:double,lon:double>>",
    "array<struct<sku:string,qty:int,price:decimal(10,2)>>",
    "map<string,string>",
];
/// The members of `NESTED`.
pub const INNER_FIELDS: usize = 8;
/// How many claims `write_sheet` makes for each table.
pub const SHEET_CLAIMS: usize = 5;
const FLAT: [&str; 8] =
    ["string", "string", "bigint", "int", "double", "boolean", "timestamp", "decimal(12,2)"];
const WORDS: [&str; 12] = [
    "order", "customer", "item", "event", "session", "price", "region", "status", "source", "score", "batch",
    "device",
];

#[derive(Clone, Copy)]
pub struct Lake {
    pub tables: usize,
    pub databases: usize,
    pub nested: bool,
    /// Each table changes once in this many days: 100 means 1% a day.
    pub period: usize,
    /// How many views there are besides the tables.
    pub views: usize,
}

/// SplitMix64.
fn random(table: usize, column: usize) -> usize {
    let mut bits = SEED.wrapping_add(((table * 64 + column) as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    ((bits ^ (bits >> 31)) >> 32) as usize
}

impl Lake {
    pub fn new(tables: usize) -> Self {
        Self { tables, databases: 20, nested: true, period: 100, views: 0 }
    }

    pub fn database(&self, table: usize) -> String {
        format!("db_{:02}", table * self.databases / self.tables)
    }

    pub fn name(table: usize) -> String {
        format!("{}_{table:07}", WORDS[random(table, 63) % WORDS.len()])
    }

    pub fn subject(&self, table: usize) -> String {
        format!("{}.{}", self.database(table), Self::name(table))
    }

    pub fn file(&self, table: usize) -> String {
        format!("model/{}/{}.yaml", self.database(table), Self::name(table))
    }

    /// How often the table has changed by that day. Odd changes retype its key, and even ones undo that.
    pub fn revision(&self, table: usize, day: usize) -> usize {
        (day + table % self.period) / self.period
    }

    pub fn drifted(&self, day: usize) -> usize {
        (0..self.tables).filter(|table| self.revision(*table, day) % 2 == 1).count()
    }

    /// The last one is the partition key.
    pub fn columns(&self, table: usize, day: usize) -> impl Iterator<Item = (String, &'static str)> {
        let (key_type, nested) = (["bigint", "string"][self.revision(table, day) % 2], self.nested);
        (0..COLUMNS).map(move |column| {
            let pick = random(table, column);
            match column {
                0 => ("id".to_owned(), key_type),
                1 => ("parent_id".to_owned(), "bigint"),
                2..5 if nested => (format!("detail_{column}"), NESTED[column - 2]),
                _ if column == COLUMNS - 1 => ("dt".to_owned(), "string"),
                _ => (format!("{}_{column}", WORDS[pick % WORDS.len()]), FLAT[pick / 16 % FLAT.len()]),
            }
        })
    }

    fn write_table(&self, out: &mut impl Write, table: usize, day: usize) -> Result<()> {
        let (database, name, revision) = (self.database(table), Self::name(table), self.revision(table, day));
        write!(
            out,
            r#"        {{
            "Name": "{name}",
            "DatabaseName": "{database}",
            "Description": "Rows of {name}",
            "CreateTime": "2024-01-01T00:00:00+00:00",
            "UpdateTime": "2025-01-01T00:00:00+00:00",
            "Retention": 0,
            "TableType": "EXTERNAL_TABLE",
            "Parameters": {{
                "UPDATED_BY_CRAWLER": "{database}-nightly",
                "classification": "parquet",
                "recordCount": "{day}000",
                "schema_revision": "{revision}"
            }},
            "CatalogId": "111122223333",
            "StorageDescriptor": {{
                "Location": "s3://lake/{database}/{name}/",
                "InputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
                "OutputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat",
                "SerdeInfo": {{
                    "SerializationLibrary": "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"
                }},
                "Columns": ["#
        )?;
        for (index, (name, hive_type)) in self.columns(table, day).take(COLUMNS - 1).enumerate() {
            let (comma, margin) = (if index == 0 { "" } else { "," }, "                    ");
            write!(
                out,
                "{comma}\n{margin}{{\n{margin}    \"Name\": \"{name}\",\n{margin}    \"Type\": \"{hive_type}\"\n{margin}}}"
            )?;
        }
        write!(
            out,
            "\n                ]\n            }},\n            \"PartitionKeys\": [{{\"Name\": \"dt\", \"Type\": \"string\"}}]\n        }}"
        )
    }

    /// The table whose key a view joins on.
    pub fn source_of(&self, view: usize) -> usize {
        view * self.tables / self.views + view % 5
    }

    /// An Athena view in its table's database. It joins two tables; every fourth view also
    /// joins the view before it.
    fn view(&self, view: usize) -> Value {
        let (table, database) = (self.source_of(view), self.database(self.source_of(view)));
        let copied = Vec::from_iter(self.columns(table, 0).skip(5).take(VIEW_COLUMNS - 4));
        let list = copied.iter().map(|(name, _)| format!("t.{name}")).join(", ");
        let below = (view % 4 == 3).then(|| {
            format!(
                "JOIN {}.view_{} v ON v.parent_id = t.parent_id",
                self.database(self.source_of(view - 1)),
                view - 1
            )
        });
        let sql = format!(
            "SELECT t.parent_id, t.detail_2.postcode, to_hex(sha256(to_utf8(p.detail_2.name))) AS name_hash, line.sku, {list}\n\
             FROM {} t\nLEFT JOIN {} p ON t.id = p.parent_id {}\nCROSS JOIN UNNEST(t.detail_3) AS u(line)\nWHERE t.dt >= '2025-01-01'",
            self.subject(table),
            self.subject((table + 1) % self.tables),
            below.unwrap_or_default(),
        );
        let own =
            [("parent_id", "bigint"), ("postcode", "string"), ("name_hash", "string"), ("sku", "string")];
        let columns =
            Vec::from_iter(own.into_iter().chain(copied.iter().map(|(name, it)| (name.as_str(), *it))));
        let in_trino = |hive_type: &str| hive_type.replace("string", "varchar");
        let definition = json!({
            "originalSql": sql, "catalog": "awsdatacatalog", "schema": database,
            "columns": Vec::from_iter(columns.iter().map(|(name, it)| json!({"name": name, "type": in_trino(it)}))),
        });
        json!({
            "Name": format!("view_{view}"), "DatabaseName": database, "CatalogId": "111122223333",
            "Description": "A report", "TableType": "VIRTUAL_VIEW", "Parameters": {"presto_view": "true"},
            "ViewOriginalText": format!("/* Presto View: {} */", STANDARD.encode(definition.to_string())),
            "StorageDescriptor": {"Columns": Vec::from_iter(columns.iter().map(|(name, it)| json!({"Name": name, "Type": it})))},
        })
    }

    /// One file for each database, in the folder that `source` gives for the database's number.
    pub fn write_by_source(&self, source: &dyn Fn(usize) -> PathBuf, day: usize) -> Result<()> {
        let size = self.tables / self.databases;
        for database in 0..self.databases {
            std::fs::create_dir_all(source(database))?;
            let file = File::create(source(database).join(format!("{database}.json")))?;
            let mut out = BufWriter::with_capacity(1 << 20, file);
            for table in database * size..(database + 1) * size {
                write!(out, "{}", if table % size == 0 { "{\"TableList\": [" } else { "," })?;
                self.write_table(&mut out, table, day)?;
            }
            writeln!(out, "]}}").and_then(|()| out.flush())?;
        }
        Ok(())
    }

    /// One file for the whole catalog, indented as the AWS CLI indents.
    pub fn write_export(&self, path: &Path, day: usize) -> Result<()> {
        let mut out = BufWriter::with_capacity(1 << 20, File::create(path)?);
        writeln!(out, "{{\n    \"TableList\": [")?;
        for table in 0..self.tables {
            self.write_table(&mut out, table, day)?;
            writeln!(out, "{}", if table + 1 < self.tables + self.views { "," } else { "" })?;
        }
        for view in 0..self.views {
            writeln!(out, "{}{}", self.view(view), if view + 1 < self.views { "," } else { "" })?;
        }
        writeln!(out, "    ]\n}}").and_then(|()| out.flush())
    }

    pub fn write_sheet(&self, path: &Path) -> Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        writeln!(out, "subject,definition,owner,sensitivity,required")?;
        for table in 0..self.tables {
            let subject = self.subject(table);
            writeln!(out, "{subject},One row per thing.,team-{},,", table % 7)?;
            writeln!(out, "{subject}.id,Given at checkout.,,,yes")?;
            writeln!(out, "{subject}.detail_2.postcode,,,personal,")?;
        }
        out.flush()
    }

    /// The same tables as one Open Data Contract.
    pub fn write_contract(&self, path: &Path, day: usize) -> Result<()> {
        let mut out = BufWriter::new(File::create(path)?);
        writeln!(
            out,
            "apiVersion: v3.1.0\nkind: DataContract\nid: lake\nversion: 1.0.0\nstatus: active\nschema:"
        )?;
        for table in 0..self.tables {
            writeln!(out, "  - name: {}\n    logicalType: object\n    properties:", Self::name(table))?;
            for (name, hive_type) in self.columns(table, day) {
                let logical = match hive_type {
                    "bigint" | "int" => "integer",
                    "double" | "decimal(12,2)" => "number",
                    other => other,
                };
                writeln!(
                    out,
                    "      - name: {name}\n        logicalType: {logical}\n        physicalType: {hive_type}"
                )?;
            }
        }
        out.flush()
    }
}
