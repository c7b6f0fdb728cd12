//! Lists the partitions of the tables that `PURPORT_PARTITIONS` selects, and records them as evidence.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{save, scratch_folder};
use crate::app::commands::prove::{Prove, prove};
use crate::app::load::aws_sources::AwsSource;
use crate::app::load::workspace::Workspace;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{Name, TableId};
use crate::core::base::selector::Selector;
use crate::core::base::subject::Subject;
use crate::core::catalog::Catalog;
use crate::core::outcome::Proved;
use crate::core::proof::declared::has_projection;
use crate::core::schema::table::TableSource;
use crate::programs::aws::{CALLS_AT_ONCE, Call};
use crate::programs::several_at_once;

/// The table's name in the model, and its name in Glue.
fn both_names(id: &TableId, catalog: &Catalog) -> [TableId; 2] {
    let in_glue = catalog.databases.get(&id.database).map(|it| it.name_in_glue(&id.database));
    [id.clone(), TableId::new(in_glue.as_ref().unwrap_or(&id.database), &id.table)]
}

/// One result for each source that has such partitions.
pub fn prove_partitions(
    workspace: &Workspace<'_>,
    selectors: &[Selector],
    sources: &[AwsSource],
) -> Vec<Result<Proved>> {
    if selectors.is_empty() {
        return Vec::new();
    }
    let catalog = match workspace.snapshots().branch().and_then(|branch| branch.catalog()) {
        Ok(catalog) => catalog,
        Err(error) => return vec![Err(error)],
    };
    let selects = |selector: &Selector, id: &TableId| {
        both_names(id, &catalog).iter().any(|name| selector.governs(&Subject::of_table(name)))
    };
    let idle = selectors.iter().filter(|selector| !catalog.tables().any(|(id, _)| selects(selector, &id)));
    let idle = idle.map(|selector| {
        Err(Error::new(format!("`{selector}` matches no table"))
            .at("PURPORT_PARTITIONS")
            .next("correct the variable"))
    });
    let is_selected = |id: &TableId| selectors.iter().any(|selector| selects(selector, id));
    let proved =
        sources.iter().filter_map(|source| of_source(workspace, source, &catalog, &is_selected).transpose());
    idle.chain(proved).collect()
}

fn of_source(
    workspace: &Workspace<'_>,
    source: &AwsSource,
    catalog: &Catalog,
    is_selected: &dyn Fn(&TableId) -> bool,
) -> Result<Option<Proved>> {
    let (console, stored, mut wanted) =
        (workspace.context.console, workspace.snapshots().tables(), Vec::new());
    let databases: HashMap<_, _> = source.databases.iter().map(|it| (Name::new(&it.name), it)).collect();
    for (id, content) in catalog.tables().filter(|(id, _)| is_selected(id)) {
        let [_, in_glue] = both_names(&id, catalog);
        let is_here = catalog.databases[&id.database].origin.source.as_ref() == Some(&source.label);
        let Some(database) = databases.get(&in_glue.database).filter(|_| is_here) else { continue };
        let dataset = &stored.read(&id, content, &workspace.policy.parameters)?.dataset;
        if dataset.partition_keys.as_ref().is_some_and(|keys| !keys.is_empty()) && !has_projection(dataset) {
            let mut input = database.input();
            input["TableName"] = json!(id.table.as_str());
            wanted.push((id, input));
        }
    }
    let (started, scratch, mut saved) = (workspace.context.now(), scratch_folder()?, Vec::new());
    console.stage("Listing partitions", Some(wanted.len()));
    let list = |(_, input): &(TableId, Value)| {
        let mut listed: Value =
            source.aws.json(&Call { words: &["glue", "get-partitions"], input: Some(input) })?;
        // Through a link, partitions carry the name of its target.
        for partition in listed.get_mut("Partitions").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(members) = partition.as_object_mut() {
                members.insert("DatabaseName".to_owned(), input["DatabaseName"].clone());
            }
        }
        Ok::<_, Error>(listed.to_string())
    };
    several_at_once(&wanted, CALLS_AT_ONCE, list, |(id, _), listed| {
        console.step();
        match listed {
            Ok(text) => saved.push(save(scratch.path(), &format!("{}.json", saved.len()), &text)),
            Err(error) => console.warn(&format!("could not list the partitions of {id}: {error}")),
        }
    });
    let paths = saved.into_iter().collect::<Result<Vec<_>>>()?;
    if paths.is_empty() {
        return Ok(None);
    }
    prove(workspace, &Prove { paths, at: Some(started), complete: true, source: Some(source.label.clone()) })
        .map(Some)
}
