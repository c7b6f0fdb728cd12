//! Finds a view's query, which each engine stores in its own way.

use std::borrow::Cow;

use indexmap::IndexMap;
use itertools::Itertools;

use super::canonical::{clean, to_bytes};
use super::json::Json;
use super::trino;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::schema::sql_secrets::mask_sql;
use crate::core::schema::sql_text::normal_sql;
use crate::core::schema::view_query::{BETWEEN_DIALECTS, ViewQuery};
use crate::core::sql::Dialect;

/// Whether a stored table could be a view or a link, told without parsing it.
pub fn may_be_view(stored: &[u8]) -> bool {
    // Every spelling of `TableType` that makes a view, and the members that hold a query or a target.
    ["VIEW\"", "iew\"", "\"ViewOriginalText\"", "\"ViewDefinition\"", "\"TargetTable\""]
        .iter()
        .any(|mark| memchr::memmem::find(stored, mark.as_bytes()).is_some())
}

/// The query to resolve, and the text that a type keeps as `view_sql`.
pub fn read_view(id: &TableId, table: &Json<'_>) -> (ViewQuery, Option<Text>) {
    let definition = table.get("ViewDefinition");
    let mut representations = Vec::from_iter(definition.get("Representations").items().unwrap_or_default());
    // A fixed order, so that neither Glue's order nor a dialect going stale changes `view_sql`.
    representations.sort_by_key(|it| {
        (!it.get("Dialect").is_word("athena"), !it.get("Dialect").is_word("spark"), it.get("Dialect").text())
    });
    let is_stale = |holder: &Json<'_>| holder.get("IsStale").is_word("true");
    let mut dialects = Vec::new();
    for holder in &representations {
        let dialect = Dialect::named(holder.get("Dialect").text().as_deref()).unwrap_or(Dialect::Other);
        dialects.extend(query_in(holder, dialect, id, table).map(|found| (is_stale(holder), found)));
    }
    if dialects.is_empty() {
        let dialect = if trino::is_view(table) { Dialect::Trino } else { Dialect::Hive };
        dialects.extend(query_in(table, dialect, id, table).map(|found| (false, found)));
    }
    let mut view_sql = dialects.first().map(|(_, (_, written))| written.clone());
    let mut each_dialect = Vec::new();
    if dialects.len() > 1 {
        let mut texts = IndexMap::new();
        for (_, (query, written)) in &dialects {
            let entry = texts.entry(normal_sql(written, None));
            each_dialect.push((entry.index(), query.clone()));
            entry.or_insert(written);
        }
        view_sql = Some(texts.values().join(BETWEEN_DIALECTS).into());
    }
    let query = dialects.into_iter().min_by_key(|(is_stale, _)| *is_stale).map(|(_, (query, _))| query);
    let is_marked_materialized =
        table.get("ViewOriginalText").text().is_some_and(|text| text.contains("Presto Materialized View"));
    let query = ViewQuery {
        listed_tables: definition
            .get("SubObjects")
            .items()
            .unwrap_or_default()
            .iter()
            .filter_map(table_in_arn)
            .collect(),
        each_dialect,
        dialects: representations.len(),
        stale_dialects: representations.iter().filter(|holder| is_stale(holder)).count(),
        is_materialized: is_marked_materialized
            || table.get("IsMaterializedView").is_word("true")
            || table.get("TableType").is_word("materialized_view"),
        ..query.unwrap_or_default()
    };
    (query, view_sql)
}

/// `holder` is the table, or one of its dialects. Returns the query, and its text as it was written.
fn query_in(
    holder: &Json<'_>,
    dialect: Dialect,
    id: &TableId,
    table: &Json<'_>,
) -> Option<(ViewQuery, Text)> {
    let name = |value: &Json<'_>| value.text().map(|text| Name::lower(&text));
    let original = holder.get("ViewOriginalText").text();
    if original.as_deref().is_some_and(trino::is_encoded) {
        let definition = trino::definition(holder)?;
        let definition = Json::parse(&definition)?;
        let sql = tidied(&definition.get("originalSql").text()?, Dialect::Trino)?;
        let query = ViewQuery {
            sql: Some(sql.clone()),
            default_catalog: name(definition.get("catalog")),
            default_database: name(definition.get("schema")),
            ..ViewQuery::default()
        };
        return Some((query, sql));
    }
    let tidied = |sql: Cow<'_, str>| tidied(&sql, dialect);
    // Hive qualifies every name here, and spells `*` out.
    let expanded =
        holder.get("ViewExpandedText").text().filter(|text| !trino::is_encoded(text)).and_then(tidied);
    let written = original.and_then(tidied).or(expanded.clone())?;
    let parameters = table.get("Parameters");
    let spark_default = ["view.catalogAndNamespace.part.1", "view.default.database"]
        .iter()
        .find_map(|key| name(parameters.get(key)));
    let query = ViewQuery {
        sql: expanded.or(Some(written.clone())),
        dialect,
        default_catalog: name(parameters.get("view.catalogAndNamespace.part.0")),
        default_database: spark_default
            .or_else(|| name(table.get("DatabaseName")))
            .or_else(|| Some(id.database.clone())),
        ..ViewQuery::default()
    };
    Some((query, written))
}

/// With plain line ends, and no secret that an older import stored. Returns `None` if it is blank.
fn tidied(sql: &str, dialect: Dialect) -> Option<Text> {
    let sql = mask_sql(sql, Some(dialect)).replace("\r\n", "\n");
    Some(Text::from(sql.trim())).filter(|sql| !sql.is_empty())
}

fn table_in_arn(arn: &Json<'_>) -> Option<TableId> {
    let arn = arn.text()?;
    let (database, table) = arn.split_once(":table/")?.1.split('/').collect_tuple()?;
    Some(TableId::new(&Name::new(database), &Name::new(table)))
}

/// A stored table's text, with each encoded definition spelled out so that people can compare two.
pub fn with_decoded_views(stored: &[u8]) -> String {
    let cleaned = Json::parse_table(stored).map(|mut table| {
        clean(&mut table, &[]);
        to_bytes(&table)
    });
    let mut text = String::new();
    for line in String::from_utf8_lossy(cleaned.as_deref().unwrap_or(stored)).split_inclusive('\n') {
        let encoded = line.split_once("\"ViewOriginalText\": \"").filter(|(_, rest)| trino::is_encoded(rest));
        let definition = encoded
            .and_then(|(_, rest)| serde_json::from_str::<serde_json::Value>(&trino::decoded(rest)?).ok());
        match encoded.zip(definition) {
            Some(((indent, _), definition)) => {
                let spelled =
                    format!("\"ViewOriginalText\" (decoded): {definition:#}").replace("\\n", "\n    ");
                text.extend(spelled.lines().map(|line| format!("{indent}{line}\n")));
            }
            None => text += line,
        }
    }
    text
}
