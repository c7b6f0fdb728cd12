//! The lake of an invented bicycle shop, as `aws glue get-tables` would have shown it on a given day.

use std::ops::RangeBounds;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

/// Days are counted back from today, which is day 0.
pub type Day = i64;

struct Table {
    id: &'static str,
    format: &'static str,
    description: &'static str,
    /// `name type`, or `name type -- comment`.
    columns: Vec<String>,
    partition_key: Option<&'static str>,
}

fn table(id: &'static str, format: &'static str, description: &'static str, columns: &[&str]) -> Table {
    let columns =
        columns.iter().filter(|column| !column.is_empty()).map(|column| (*column).to_owned()).collect();
    Table { id, format, description, columns, partition_key: None }
}

fn during(
    days: impl RangeBounds<Day>,
    day: Day,
    then: &'static str,
    otherwise: &'static str,
) -> &'static str {
    if days.contains(&day) { then } else { otherwise }
}

#[rustfmt::skip]
fn tables(day: Day) -> Vec<Table> {
    let by_day = |table| Table { partition_key: Some("dt"), ..table };
    let ship_to = format!("ship_to struct<name:string,postcode:string,geo:struct<lat:double,lon:double>{}>", during(-7.., day, ",floor:int", ""));
    let mut tables = vec![
        by_day(table("sales.orders", "parquet", "Orders from the web shop and the stores", &[
            "order_id bigint",
            during(0.., day, "customer_id string", "customer_id bigint"),
            "status string -- Order state",
            "placed_at timestamp",
            "total decimal(12,2) -- Gross, in euros",
            &ship_to,
            "lines array<struct<sku:string,qty:int,price:decimal(10,2)>>",
        ])),
        table("sales.customers", "parquet", "Everyone with an account", &[
            "id bigint", "email string", "country char(2) -- ISO 3166 code", "signed_up_on date",
            "consent struct<marketing:boolean,givenAt:string,formId:string>",
        ]),
        table("sales.products", "parquet", "Bicycles, parts and clothing", &["sku string", "title string", "category string", "specs map<string,string>"]),
        by_day(table("sales.returns", "parquet", "", &["return_id bigint", "order_id bigint", "sku string", "reason string"])),
        by_day(table("logistics.shipments", "parquet", "Parcels handed to a carrier", &[
            "shipment_id string", "order_id bigint", "carrier string",
            during(-70..-63, day, "weight_kg string", "weight_kg double"),
            "scans array<struct<depot_id:int,scanned_at:timestamp>>",
        ])),
        table("logistics.depots", "csv", "Warehouses and carrier hubs", &["depot_id int", "city string", "opened_on date"]),
        table("finance.ledger", "iceberg", "Every booking", &[
            "entry_id bigint", "order_id bigint", "amount decimal(14,2)",
            during(-42.., day, "booked_at timestamp", "booked_ts timestamp"),
        ]),
        table("finance.fx_rates", "csv", "Daily exchange rates", &["day date", "currency char(3)", during(-14.., day, "rate double", "rate float")]),
        by_day(table("web.page_views", "json", "", &[
            "session_id string", "url string", "visitor struct<customerId:bigint,device:struct<os:string,adId:string>>",
            during(-84.., day, "referrer string", ""),
        ])),
        table("scratch.tmp_join", "parquet", "", &["a string", "b string"]),
    ];
    tables.extend((day >= -7).then(|| table("web.experiments", "parquet", "Who saw which variant", &["experiment string", "session_id string", "variant string"])));
    tables
}

fn column(text: &str) -> Value {
    let (definition, comment) = text.split_once(" -- ").unwrap_or((text, ""));
    let (name, hive_type) = definition.split_once(' ').unwrap_or_default();
    json!({"Name": name, "Type": hive_type, "Comment": Some(comment).filter(|comment| !comment.is_empty())})
}

fn glue_object(table: &Table, day: Day) -> Value {
    let (database, name) = table.id.split_once('.').unwrap_or_default();
    let mut columns: Vec<_> = table.columns.iter().map(|text| column(text)).collect();
    let crawler = format!("{}-nightly", if name == "returns" { "orders" } else { name });
    let crawled = json!({"classification": table.format, "UPDATED_BY_CRAWLER": crawler, "recordCount": (900_000 + day * 431).to_string()});
    let (serde, parameters) = match table.format {
        "parquet" => (Some("org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe"), crawled),
        "csv" => (Some("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"), crawled),
        "json" => (Some("org.openx.data.jsonserde.JsonSerDe"), crawled),
        _ => {
            let field = |id: usize, current: bool| json!({"iceberg.field.id": id.to_string(), "iceberg.field.current": current.to_string()});
            columns.iter_mut().zip(1..).for_each(|(column, id)| column["Parameters"] = field(id, true));
            // Glue goes on listing a renamed column under its old name.
            let former =
                json!({"Name": "booked_ts", "Type": "timestamp", "Parameters": field(columns.len(), false)});
            columns.extend(columns.iter().all(|column| column["Name"] != former["Name"]).then_some(former));
            (
                None,
                json!({"table_type": "ICEBERG", "metadata_location": format!("s3://example-lake/{database}/{name}/metadata/{}.json", 1000 + day)}),
            )
        }
    };
    let input_format = serde.map(|_| match table.format {
        "parquet" => "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
        _ => "org.apache.hadoop.mapred.TextInputFormat",
    });
    // One file with semicolons misled the crawler for a week.
    let delimiter = if name == "depots" { during(-35..-28, day, ";", ",") } else { "," };
    let settings = (table.format == "csv").then(|| json!({"field.delim": delimiter}));
    json!({
        "Name": name,
        "DatabaseName": database,
        "CatalogId": "111122223333",
        "TableType": "EXTERNAL_TABLE",
        "Description": table.description,
        "Parameters": parameters,
        "PartitionKeys": Vec::from_iter(table.partition_key.map(|key| json!({"Name": key, "Type": "string"}))),
        "StorageDescriptor": {
            "Columns": columns,
            "Location": format!("s3://example-lake/{database}/{name}/"),
            "InputFormat": input_format,
            "SerdeInfo": {"SerializationLibrary": serde, "Parameters": settings},
        },
    })
}

/// Each view's name, what it is for, its query, and its columns in Trino's types.
const VIEWS: [(&str, &str, &str, &str); 3] = [
    (
        "customer_orders",
        "Each order with its customer's country",
        "SELECT o.order_id, c.id AS customer_id, c.country, o.ship_to.postcode, o.total\nFROM sales.orders o\nJOIN sales.customers c ON o.customer_id = c.id",
        "order_id bigint; customer_id bigint; country char(2); postcode varchar; total decimal(12,2)",
    ),
    (
        "revenue_by_country",
        "For the weekly dashboard",
        "SELECT country, count(*) AS orders, sum(total) AS revenue\nFROM reporting.customer_orders\nGROUP BY country",
        "country char(2); orders bigint; revenue decimal(38,2)",
    ),
    (
        "contacts",
        "Customers without their addresses",
        "SELECT id, to_hex(sha256(to_utf8(email))) AS email_hash, consent.marketing\nFROM sales.customers",
        "id bigint; email_hash varchar; marketing boolean",
    ),
];

fn athena_view(&(name, description, sql, columns): &(&str, &str, &str, &str)) -> Value {
    let columns = columns.split("; ").filter_map(|column| column.split_once(' '));
    let columns = Vec::from_iter(columns.map(|(name, trino_type)| json!({"name": name, "type": trino_type})));
    let definition =
        json!({"originalSql": sql, "catalog": "awsdatacatalog", "schema": "reporting", "columns": columns});
    json!({
        "Name": name, "DatabaseName": "reporting", "CatalogId": "111122223333", "TableType": "VIRTUAL_VIEW",
        "Description": description, "Parameters": {"presto_view": "true"}, "StorageDescriptor": {"Columns": []},
        "ViewOriginalText": format!("/* Presto View: {} */", STANDARD.encode(definition.to_string())),
    })
}

pub fn export(day: Day) -> String {
    let mut objects = Vec::from_iter(tables(day).iter().map(|table| glue_object(table, day)));
    objects.extend(VIEWS.iter().filter(|_| day >= -49).map(athena_view));
    objects.iter_mut().for_each(|object| object["VersionId"] = json!((1000 + day).to_string()));
    json!({"TableList": objects}).to_string()
}

/// Only the crawler of the orders is still allowed to rewrite tables.
pub fn crawlers() -> String {
    let crawler = |(name, behavior): (&str, &str)| json!({"Name": name, "SchemaChangePolicy": {"UpdateBehavior": behavior, "DeleteBehavior": "LOG"}});
    json!({"Crawlers": ([("orders-nightly", "UPDATE_IN_DATABASE"), ("customers-nightly", "LOG")].map(crawler))}).to_string()
}
