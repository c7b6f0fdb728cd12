//! Whether a table has changed, since a run, in a way that could change the run's result.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;

use super::record::{EvidenceSource, TableVersion};
use crate::core::base::error::Result;
use crate::core::base::name::{ObjectId, TableId};
use crate::core::base::subject::Subject;
use crate::core::base::time::{Time, to_minute};
use crate::core::catalog::Presence;
use crate::core::lineage::views::Views;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::dataset::Dataset;
use crate::core::schema::table::Table;

/// The versions of tables up to the catalog that is audited. Each is read once.
pub struct TablePast<'a> {
    views: Views<'a>,
    source: &'a dyn EvidenceSource,
    versions: HashMap<TableId, Arc<[TableVersion]>>,
    tables: HashMap<(TableId, ObjectId), Arc<Table>>,
}

impl<'a> TablePast<'a> {
    pub fn new(views: Views<'a>, source: &'a dyn EvidenceSource) -> Self {
        Self { views, source, versions: HashMap::new(), tables: HashMap::new() }
    }

    /// Oldest first. The last is the audited one, which may come from an export that is not recorded.
    pub fn versions(&mut self, id: &TableId) -> Result<Arc<[TableVersion]>> {
        if let Some(known) = self.versions.get(id) {
            return Ok(known.clone());
        }
        let mut versions = Vec::new();
        if let Some(seen) = self.views.catalog.last_seen(id) {
            versions = self.source.versions(id)?;
            versions.retain(|version| version.at <= seen.at);
            let content = self.views.catalog.content(id);
            if versions.last().is_none_or(|last| last.content != content) {
                versions.push(TableVersion {
                    at: seen.at,
                    commit: seen.commit,
                    content,
                    hides_earlier: false,
                });
            }
        }
        Ok(self.versions.entry(id.clone()).or_insert(versions.into()).clone())
    }

    pub fn read(&mut self, id: &TableId, content: ObjectId) -> Result<Arc<Table>> {
        if let Some(known) = self.tables.get(&(id.clone(), content)) {
            return Ok(known.clone());
        }
        let table = self.source.read(id, content, &self.views.model.policy().parameters)?;
        Ok(self.tables.entry((id.clone(), content)).or_insert(table).clone())
    }

    /// Since when the catalog has had `field` without a break. Returns `None` if it lacks it now.
    pub fn first_seen(&mut self, field: &Subject) -> Result<Option<Time>> {
        let (Some(id), mut since) = (field.table(), None) else { return Ok(None) };
        for version in self.versions(&id)?.iter().rev() {
            match version.content {
                Some(content) if self.read(&id, content)?.dataset.has(field) => since = Some(version.at),
                _ => break,
            }
        }
        Ok(since)
    }

    pub fn was_dropped_since(&mut self, id: &TableId, time: Time) -> Result<bool> {
        Ok(self.versions(id)?.iter().any(|version| version.content.is_none() && version.at > time))
    }

    /// A change after `time` that bears on `fields`, or on what lies under them if they are of a view or a link.
    pub fn first_change(&mut self, fields: Vec<Subject>, time: Time) -> Result<Option<String>> {
        let mut seen = BTreeSet::from_iter(fields.iter().cloned());
        let mut due = VecDeque::from_iter(by_table(fields).map(|(id, fields)| (id, fields, true)));
        let mut entered = BTreeSet::new();
        while let Some((id, fields, is_named)) = due.pop_front() {
            // Under a view, a table that no snapshot has shown may only be hidden by permissions.
            if self.views.catalog.presence(&id) == Presence::Absent
                && (is_named || self.versions(&id)?.iter().any(|version| version.content.is_some()))
            {
                return Ok(Some(format!("{id} is gone from the catalog")));
            }
            if let Some(change) = self.change_of_table(&id, &fields, time)? {
                return Ok(Some(change));
            }
            let Some(content) = self.views.catalog.content(&id) else { continue };
            let (table, mut below) = (self.read(&id, content)?, Vec::new());
            if let Some(target) = self.views.target_of(&table) {
                let [from, to] = [&id, &target].map(Subject::of_table);
                below.extend(fields.iter().filter_map(|field| field.moved(&from, &to)));
            } else if let Some(view) = self.views.of_table(&table)?
                && entered.insert(id)
            {
                below.extend(
                    view.lineage
                        .reads
                        .iter()
                        .cloned()
                        .chain(view.lineage.tables.iter().map(Subject::of_table)),
                );
            }
            below.retain(|subject| seen.insert(subject.clone()));
            due.extend(by_table(below).map(|(id, fields)| (id, fields, false)));
        }
        Ok(None)
    }

    /// Nobody knows when between two snapshots a change came, so a run in between counts as being before it.
    fn change_of_table(&mut self, id: &TableId, fields: &[Subject], time: Time) -> Result<Option<String>> {
        let versions = self.versions(id)?;
        let first_not_before = versions.partition_point(|version| version.at < time);
        let is_simultaneous = versions.get(first_not_before).is_some_and(|version| version.at == time);
        let start = if is_simultaneous { first_not_before } else { first_not_before.saturating_sub(1) };
        let Some((then, later)) = versions[start..].split_first() else { return Ok(None) };
        if then.hides_earlier && then.at > time {
            return Ok(Some("this shallow clone lacks the catalog of that time".to_owned()));
        }
        if later.is_empty() {
            return Ok(None);
        }
        let governed = self.views.model.read(id)?;
        let pins_location = governed
            .is_some_and(|it| it.dataset.location.is_some() && !it.dataset.has_placeholder_location());
        for version in later {
            let what = match (then.content, version.content) {
                (Some(old), Some(new)) => {
                    difference(&*self.read(id, old)?, &*self.read(id, new)?, fields, pins_location)
                }
                _ => Some(format!("{id} was dropped and created again")),
            };
            if let Some(what) = what {
                return Ok(Some(format!("{what} (seen {})", to_minute(version.at))));
            }
        }
        Ok(None)
    }
}

fn by_table(subjects: Vec<Subject>) -> impl Iterator<Item = (TableId, Vec<Subject>)> {
    let mut tables = BTreeMap::<_, Vec<_>>::new();
    for subject in subjects {
        if let Some(id) = subject.table() {
            tables.entry(id).or_default().extend(subject.column().is_some().then_some(subject));
        }
    }
    tables.into_iter()
}

fn difference(old: &Table, new: &Table, fields: &[Subject], pins_location: bool) -> Option<String> {
    let (before, after, id) = (&old.dataset, &new.dataset, &new.dataset.id);
    for field in fields.iter().filter(|_| before.elements.is_some() && after.elements.is_some()) {
        match (before.type_at(field), after.type_at(field)) {
            (Some(_), None) => return Some(format!("{field} was removed")),
            (old_type, new_type) if old_type != new_type => {
                return Some(format!("the type of {field} changed"));
            }
            _ => {}
        }
        let [old_id, new_id] = [old, new].map(|side| side.facts.id_of(field.column()?));
        if old_id.zip(new_id).is_some_and(|(old_id, new_id)| old_id != new_id) {
            return Some(format!("{field} has another Iceberg field id, so it is another column"));
        }
        let place = |side: &Dataset| {
            side.elements()
                .iter()
                .position(|it| Some(&it.name) == field.column() && !side.is_partition_key(&it.name))
        };
        if new.facts.access == ColumnAccess::ByPosition && place(before) != place(after) {
            return Some(format!("{field} moved, in a table that is read by position"));
        }
    }
    let settings = before.read_settings.as_ref().zip(after.read_settings.as_ref());
    // What a sparse export leaves out is unknown, and no change.
    let is_sparse = old.facts.sparse || new.facts.sparse;
    for ((attribute, was), (_, is)) in before.carried_values().into_iter().zip(after.carried_values()) {
        let counts = match attribute {
            Attribute::Kind
            | Attribute::TableFormat
            | Attribute::Serde
            | Attribute::ViewSql
            | Attribute::Target
            | Attribute::PartitionKeys => true,
            // Where there is a serde, the classification is only a label.
            Attribute::Classification => after.serde.is_none(),
            Attribute::ReadSettings => settings.is_some_and(|(was, is)| !was.only_grows_to(is)),
            Attribute::Location => pins_location,
            _ => false,
        };
        let is_unknown = is_sparse && (was.is_left_out() || is.is_left_out());
        if counts && !is_unknown && !attribute.same(&was, &is) {
            return Some(format!("the {attribute} of {id} changed"));
        }
    }
    None
}
