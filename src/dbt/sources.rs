//! The sources that a dbt project has declared by itself.

use super::manifest::Manifest;
use super::relations::{Relation, Relations};
use crate::core::base::file_name::stem;
use crate::core::view::dbt_sources::{DeclaredSources, SourceName};

pub fn declared_sources(manifest: &Manifest) -> DeclaredSources {
    let mut declared = DeclaredSources::default();
    for relation in Relations::of(manifest).all {
        if let Some(source) = relation.node.source_name.clone()
            && !is_exported(&relation)
        {
            declared.add(relation.table, SourceName { source, table: relation.node.name.clone() });
        }
    }
    declared
}

/// Whether an earlier export wrote this source. If those counted, every second export would be empty.
/// A manifest keeps no comments, so the signs are the file's name and the quoting that every export sets.
fn is_exported(Relation { node, table, .. }: &Relation<'_>) -> bool {
    // The folder has the model's name for the database, which is the source's name where a map changes it.
    let path = node.original_file_path.replace('\\', "/");
    let mut folders = [stem(&table.database)].into_iter().chain(node.source_name.clone());
    folders.any(|folder| path.ends_with(&format!("/{folder}/{}.yml", stem(&table.table))))
        && node.quoting["schema"] == true
        && node.quoting["identifier"] == true
}
