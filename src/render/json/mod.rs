//! JSON documents. Their members are a promise to scripts, so none is an internal type.

pub mod ask;
pub mod audit;
pub mod changes;
mod document;
pub mod fields;
pub mod history;
pub mod lineage;
mod output;
pub mod shared;

pub use self::document::{document, write};
pub use self::output::list;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_published_schema_is_that_of_the_documents() {
        let mut generator =
            schemars::generate::SchemaSettings::draft2020_12().for_serialize().into_generator();
        macro_rules! schemas {
            ($($type:ty),*) => { [$(generator.subschema_for::<$type>()),*] };
        }
        let documents = schemas!(
            ask::CheckedSql,
            ask::SearchResult,
            audit::Audit,
            audit::Proofs,
            changes::Diff,
            changes::Import,
            changes::Propose,
            changes::ReviewResult,
            changes::Sync,
            fields::Fields,
            fields::Show,
            fields::ShowDatabase,
            history::BlameResult,
            history::HistoryResult,
            history::Log,
            lineage::ImpactResult,
            lineage::LineageResult
        );
        let schema = serde_json::json!({
            "$schema": "https://json-schema.org/draft/2020-12/schema",
            "title": "What purport prints with --format json",
            "required": ["format"],
            "properties": {"format": {"const": 1}},
            "anyOf": documents,
            "$defs": generator.definitions(),
        });
        let text = serde_json::to_string_pretty(&schema).unwrap() + "\n";
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/output.schema.json");
        if std::env::var_os("UPDATE_DOCS").is_some() {
            std::fs::write(path, &text).unwrap();
        }
        assert!(std::fs::read_to_string(path).unwrap() == text, "run `UPDATE_DOCS=1 cargo test`");
    }
}
