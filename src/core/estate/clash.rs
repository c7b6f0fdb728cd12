//! Refuses two databases that would have one name in the model, and words the lines that tell them apart.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;

use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::words::{joined, some_of};
use crate::core::catalog::origin::{Origin, OtherNames};
use crate::core::model::environment::Environment;
use crate::core::model::source::{Label, Source, Sources};

/// A database with all of its names.
pub struct Named<'o> {
    pub in_model: Name,
    pub names: OtherNames,
    pub origin: &'o Origin,
}

impl Named<'_> {
    fn in_glue(&self) -> Name {
        self.origin.name_in_glue(&self.names.in_snapshots)
    }

    fn is_same_database(&self, other: &Self) -> bool {
        let (own, others) = (self.origin, other.origin);
        match (&own.source, &others.source) {
            (Some(a), Some(b)) if a != b => {
                let real_name = |it: &Self| it.origin.own_name.clone().unwrap_or_else(|| it.in_glue());
                own.catalog_id.is_some()
                    && own.region().is_some()
                    && (&own.catalog_id, own.region(), real_name(self))
                        == (&others.catalog_id, others.region(), real_name(other))
            }
            // What was imported with no label goes on under the source that now has its name.
            (Some(_), None) | (None, Some(_)) => own.conflict_with(others).is_none(),
            _ => self.in_glue() == other.in_glue(),
        }
    }
}

/// Of two that clash, the earlier in `databases` is to keep its name. `unlisted` are labels that `sources` lacks
/// and should have.
pub(super) fn require_no_clash(
    databases: &[Named<'_>],
    sources: &Sources,
    environment: Option<&Environment>,
    unlisted: &[&Label],
) -> Result<()> {
    let mut by_name: BTreeMap<&Name, Vec<&Named<'_>>> = BTreeMap::new();
    let mut clashes = Vec::new();
    for database in databases {
        let keepers = by_name.entry(&database.in_model).or_default();
        match keepers.iter().find(|keeper| !keeper.is_same_database(database)) {
            Some(keeper) => clashes.push((*keeper, database)),
            None => keepers.push(database),
        }
    }
    let Some((keeper, other)) = clashes.first() else { return Ok(()) };
    if keeper.origin.source == other.origin.source || other.origin.source.is_none() {
        let place = match (environment, &other.origin.source) {
            (Some(environment), _) => format!("in the environment {}, ", environment.name),
            (None, label) => {
                label.as_ref().map(|label| format!("in the source {label}, ")).unwrap_or_default()
            }
        };
        let [first, second] = [keeper, other].map(|it| it.in_glue());
        return Err(Error::new(format!("{place}both {first} and {second} would be the model's {}", other.in_model))
            .next("correct `databases` in purport.yaml, or leave one out of the export and retract any snapshot that has it"));
    }
    let mut taken = HashSet::from_iter(by_name.keys().map(|name| (*name).clone()));
    let mut entries = Sources::from_iter(unlisted.iter().map(|label| ((*label).clone(), Source::default())));
    for (keeper, other) in &clashes {
        if let Some(label) = keeper.origin.source.as_ref().filter(|it| !sources.contains_key(*it)) {
            entries.entry(label.clone()).or_default();
        }
        let Some(label) = &other.origin.source else { continue };
        let listed = || sources.get(label).cloned().unwrap_or_default();
        let map = &mut entries.entry(label.clone()).or_insert_with(listed).databases.0;
        let there = other.names.in_source.as_str();
        map.retain(|(name, _)| name != there);
        map.push((
            there.into(),
            free_name(other, label, keeper.origin.source.as_ref(), &mut taken).as_str().into(),
        ));
    }
    let names = Vec::from_iter(clashes.iter().map(|(_, it)| &it.in_model).sorted().dedup());
    let holders = clashes.iter().filter(|(_, it)| it.in_model == *names[0]).flat_map(|(a, b)| [a, b]);
    let holders =
        holders.map(|it| it.origin.source.as_ref().map_or("an import with no --source", |it| &it.0));
    let more =
        if names.len() > 1 { format!("; so it is with {}", some_of(&names[1..], 5)) } else { String::new() };
    let error = Error::new(format!(
        "different databases would be the model's {}: those of {}{more}",
        names[0],
        joined(holders.unique().collect_vec())
    ));
    Err(with_entries(error, &entries, sources))
}

/// The name followed by what tells its source from the other one.
fn free_name(database: &Named<'_>, own: &Label, other: Option<&Label>, taken: &mut HashSet<Name>) -> Name {
    let differs = |part: fn(&Label) -> Option<&str>| part(own).filter(|it| Some(*it) != other.and_then(part));
    let parts = [differs(Label::account), differs(Label::region)].into_iter().flatten().join("_");
    let ending =
        if parts.is_empty() { &own.0 } else { parts.as_str() }.replace(|c: char| !c.is_alphanumeric(), "_");
    let mut name = format!("{}_{ending}", database.in_model.as_str());
    while !taken.insert(Name::new(&name)) {
        name.push_str("_2");
    }
    Name::lower(&name)
}

/// `error` with the next step of putting `entries` under `sources`.
pub(super) fn with_entries(error: Error, entries: &Sources, sources: &Sources) -> Error {
    let scalar = |text: &str| {
        let is_plain = text.contains(['_', '/'])
            && text.contains(|c: char| c.is_ascii_alphabetic())
            && !text.starts_with(['-', '0'])
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-/".contains(c));
        if is_plain || text == "default" {
            text.to_owned()
        } else {
            serde_json::Value::from(text).to_string()
        }
    };
    let mut lines = Vec::from_iter(sources.is_empty().then(|| "sources:".to_owned()));
    for (label, source) in entries {
        let is_empty = *source == Source::default();
        lines.push(format!("  {}:{}", scalar(&label.0), if is_empty { " {}" } else { "" }));
        lines.extend(source.profile.iter().map(|name| format!("    profile: {}", scalar(name))));
        lines.extend((!source.databases.0.is_empty()).then(|| "    databases:".to_owned()));
        lines.extend(
            source
                .databases
                .0
                .iter()
                .map(|(there, model)| format!("      {}: {}", scalar(there), scalar(model))),
        );
    }
    let next_step = match sources.is_empty() {
        true => "add these lines to purport.yaml; the names on the right are yours to choose",
        false => "put these under `sources` in purport.yaml, in place of any entry with the same label",
    };
    error.next(next_step).with_lines(lines)
}
