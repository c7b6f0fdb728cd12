//! Makes the accepted changes in one type.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::core::base::name::Name;
use crate::core::base::subject::{Step, Subject};
use crate::core::base::time::Date;
use crate::core::base::words::shortened;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::column_access::ColumnAccess;
use crate::core::schema::dataset::{Dataset, Element, InnerField, Kind};
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::format::TableFormat;
use crate::core::schema::hive::{HiveType, Member};
use crate::core::schema::table::{CRAWLER_DEPRECATION, Table};

/// Members that changed places are no drift unless the table is read by position.
pub fn matters(change: &Change, table: &Table) -> bool {
    let is_member_order =
        matches!(change.what, Difference::Reordered { .. }) && change.subject.column().is_some();
    !is_member_order || table.facts.access == ColumnAccess::ByPosition
}

pub struct Update<'a> {
    pub dataset: &'a mut Dataset,
    pub table: &'a Table,
    pub terms: &'a AcceptOptions<'a>,
}

fn is_accepted(decision: &Option<Decision>) -> bool {
    matches!(decision, Some(Decision::Accepted | Decision::Unconfirmed(_)))
}

impl Update<'_> {
    pub fn apply(&mut self, changes: &[Change], decisions: &mut [Option<Decision>]) {
        let mut type_changes: BTreeMap<&Name, Vec<(&Change, bool)>> = BTreeMap::new();
        let (mut may_reorder, mut added, mut removed) = (true, HashSet::new(), HashSet::new());
        for (change, decision) in changes.iter().zip(decisions.iter_mut()) {
            let (subject, accepted) = (&change.subject, is_accepted(decision));
            match (&change.what, subject.column()) {
                (Difference::Reordered { .. }, None) => may_reorder = accepted,
                (Difference::Added { .. }, Some(column)) if subject.inner().is_empty() => {
                    added.extend(accepted.then_some(column));
                }
                (Difference::Removed { .. }, Some(column)) if subject.inner().is_empty() => {
                    removed.extend(accepted.then_some(column));
                    *decision = accepted.then(|| self.remove_from_key(column)).or(decision.take());
                }
                (Difference::Set { attribute, .. }, _) if accepted => self.carry(subject, *attribute),
                (Difference::CrawlerMark(marked), _) if accepted => {
                    self.dataset.meaning.deprecated = marked.then(|| CRAWLER_DEPRECATION.into());
                }
                (Difference::Set { .. } | Difference::Renamed { .. }, _) | (_, None) => {}
                (_, Some(column)) => {
                    type_changes
                        .entry(column)
                        .or_default()
                        .push((change, accepted || !matters(change, self.table)));
                    if accepted {
                        *decision = Some(self.settle_meaning(change));
                    }
                }
            }
        }
        self.add_and_remove(&added, &removed);
        for (column, changes) in type_changes {
            self.unlist_removed(column, &changes);
            if changes.iter().any(|(change, accepted)| *accepted && matters(change, self.table)) {
                self.retype(column, &changes);
            }
        }
        if may_reorder && decisions.iter().any(is_accepted) {
            self.order_columns();
        }
    }

    /// The diff does not list what a conversion to or from Iceberg or Delta brings with it.
    fn carry_format(&mut self) {
        let (dataset, observed) = (&mut *self.dataset, &self.table.dataset);
        let had_own_metadata = dataset.table_format.is_some_and(TableFormat::has_own_metadata);
        dataset.table_format = observed.table_format;
        if had_own_metadata || observed.table_format.is_some_and(TableFormat::has_own_metadata) {
            dataset.serde.clone_from(&observed.serde);
            dataset.classification.clone_from(&observed.classification);
            if dataset.partition_keys.is_none() || observed.partition_keys.is_none() {
                dataset.partition_keys.clone_from(&observed.partition_keys);
            }
            self.carry(&self.dataset.subject(), Attribute::ReadSettings);
        }
    }

    fn carry(&mut self, subject: &Subject, attribute: Attribute) {
        let (dataset, observed) = (&mut *self.dataset, &self.table.dataset);
        match (attribute, subject.column()) {
            (Attribute::Description, Some(column)) => {
                if let Some((element, observed)) = dataset.element_mut(column).zip(observed.element(column)) {
                    element.description.clone_from(&observed.description);
                }
            }
            (Attribute::Description, None) => dataset.description.clone_from(&observed.description),
            (Attribute::Kind, _) => {
                dataset.kind = observed.kind;
                if observed.kind != Some(Kind::Table) {
                    (dataset.table_format, dataset.read_settings) = (None, None);
                }
                if observed.kind != Some(Kind::View) {
                    dataset.view_sql = None;
                }
                dataset.target.clone_from(&observed.target);
            }
            (Attribute::TableFormat, _) => self.carry_format(),
            (Attribute::ViewSql, _) => dataset.view_sql.clone_from(&observed.view_sql),
            (Attribute::Target, _) => dataset.target.clone_from(&observed.target),
            (Attribute::ReadSettings, _) => {
                if let Some((own, observed)) =
                    dataset.read_settings.as_mut().zip(observed.read_settings.as_ref())
                {
                    *own = own.updated_to(observed);
                }
            }
            (Attribute::Classification, _) => dataset.classification.clone_from(&observed.classification),
            (Attribute::Serde, _) => dataset.serde.clone_from(&observed.serde),
            (Attribute::Location, _) => dataset.location = observed.lasting_location(),
            (Attribute::PartitionKeys, _) => {
                let spelled = |key: &Name| {
                    dataset.partition_keys.iter().flatten().find(|own| *own == key).unwrap_or(key).clone()
                };
                dataset.partition_keys =
                    observed.partition_keys.as_ref().map(|keys| keys.iter().map(spelled).collect());
            }
            _ => {}
        }
    }

    /// A new element goes after the nearest one that comes before it in the catalog.
    fn add_and_remove(&mut self, added: &HashSet<&Name>, removed: &HashSet<&Name>) {
        if added.is_empty() && removed.is_empty() {
            return;
        }
        let elements = self.dataset.elements.get_or_insert_default();
        let mut placed =
            Vec::from_iter((1..).zip(elements.iter()).filter(|(_, it)| !removed.contains(&it.name)));
        let mut after = 0;
        for observed in self.table.dataset.elements() {
            match elements.place_of(&observed.name) {
                Some(place) => after = place + 1,
                None => placed.extend(added.contains(&observed.name).then_some((after, observed))),
            }
        }
        placed.sort_by_key(|(place, _)| *place);
        *elements = placed.into_iter().map(|(_, element)| element.clone()).collect();
    }

    fn remove_from_key(&mut self, name: &Name) -> Decision {
        if !self.dataset.meaning.primary_key.contains(name) {
            return Decision::Accepted;
        }
        self.dataset.meaning.primary_key.retain(|key| key != name);
        self.dataset
            .meaning
            .unconfirmed
            .get_or_insert_with(|| format!("{name} was part of the primary key and is gone").into());
        Decision::Unconfirmed(self.dataset.subject())
    }

    /// Drops the inner fields that accepted changes took away.
    fn unlist_removed(&mut self, column: &Name, changes: &[(&Change, bool)]) {
        let removals = changes
            .iter()
            .filter(|(change, accepted)| *accepted && matches!(change.what, Difference::Removed { .. }));
        let gone: HashSet<_> = removals.map(|(change, _)| change.subject.inner()).collect();
        if let Some(element) = self.dataset.element_mut(column).filter(|_| !gone.is_empty()) {
            element
                .fields
                .retain(|field| !(1..=field.path.len()).any(|end| gone.contains(&field.path[..end])));
        }
    }

    /// Drops the bare inner fields that a retype took away, and flags the meaning that it touches.
    fn settle_meaning(&mut self, change: &Change) -> Decision {
        let (subject, path) = (&change.subject, change.subject.inner());
        let is_key = subject.column().is_some_and(|column| self.dataset.meaning.primary_key.contains(column));
        let (id, terms) = (self.dataset.id.clone(), self.terms);
        let Some(element) = subject.column().and_then(|column| self.dataset.element_mut(column)) else {
            return Decision::Accepted;
        };
        let Difference::Retyped { before, after } = &change.what else {
            return Decision::Accepted;
        };
        let is_orphan =
            |field: &InnerField| field.path.strip_prefix(path).is_some_and(|rest| after.at(rest).is_none());
        if element.fields_within(path).any(is_orphan) {
            let name = element.name.clone();
            // The `fields` key would go with its last field, and take its comment along.
            let holds_the_key = element.fields.iter().all(is_orphan)
                && (terms.fields_have_comment)(&Subject::of_field(&id, &name, &[]));
            let first = element.fields.iter().next().filter(|_| holds_the_key).map(|it| it.path.clone());
            let is_written = |field: &InnerField| {
                !field.meaning.is_empty()
                    || first.as_ref() == Some(&field.path)
                    || (terms.has_comment)(&Subject::of_field(&id, &name, &field.path))
            };
            element.fields.retain(|field| !is_orphan(field) || (!terms.prune && is_written(field)));
        }
        let stranded =
            element.fields_within(path).filter(|field| is_orphan(field)).map(|field| field.path.clone());
        let nearest = (0..=path.len()).rev().map(|end| &path[..end]).find(|own| {
            element.meaning_at(own).is_some_and(|meaning| !meaning.is_empty() || (own.is_empty() && is_key))
        });
        let doubted: Vec<_> = nearest.map(<[Step]>::to_vec).into_iter().chain(stranded).collect();
        let [before, after] = [before, after].map(|hive_type| shortened(&hive_type.to_string(), 60));
        for own in &doubted {
            let meaning =
                element.fields.by_key_mut(own).map_or(&mut element.meaning, |field| &mut field.meaning);
            let what = if own == path { "its type".to_owned() } else { subject.field().to_string() };
            meaning
                .unconfirmed
                .get_or_insert_with(|| format!("{what} changed from {before} to {after}").into());
        }
        doubted.first().map_or(Decision::Accepted, |own| {
            Decision::Unconfirmed(Subject::of_field(&id, &element.name, own))
        })
    }

    /// The catalog's type verbatim, or that type with the changes undone that were not accepted.
    fn retype(&mut self, column: &Name, changes: &[(&Change, bool)]) {
        let Some((element, observed)) =
            self.dataset.element_mut(column).zip(self.table.dataset.element(column))
        else {
            return;
        };
        let Some((governed, mut hive_type)) = element.parsed_type().zip(observed.parsed_type()) else {
            return;
        };
        let refused: Vec<_> = changes.iter().filter(|(_, accepted)| !accepted).collect();
        for (change, _) in refused {
            undo(&mut hive_type, change, &governed);
        }
        if hive_type != governed {
            let is_verbatim = Some(&hive_type) == observed.parsed_type().as_ref();
            element.hive_type =
                if is_verbatim { observed.hive_type.clone() } else { Some(hive_type.to_string().into()) };
        }
    }

    /// Moves only the columns that are on both sides, among their own places.
    fn order_columns(&mut self) {
        let observed = &self.table.dataset;
        let ranks: BTreeMap<_, _> =
            observed.elements().iter().map(|element| &element.name).zip(0_usize..).collect();
        let rank = |element: &Element| {
            ranks.get(&element.name).copied().filter(|_| {
                !observed.is_partition_key(&element.name) && !self.dataset.is_partition_key(&element.name)
            })
        };
        let ranked: Vec<_> = self
            .dataset
            .elements()
            .iter()
            .enumerate()
            .filter_map(|(place, it)| Some((rank(it)?, place)))
            .collect();
        let Some(elements) = &mut self.dataset.elements else { return };
        let sorted: Vec<_> = itertools::sorted(&ranked).map(|(_, place)| elements[*place].clone()).collect();
        ranked.iter().zip(sorted).for_each(|((_, place), element)| elements[*place] = element);
    }
}

fn undo(hive_type: &mut HiveType, change: &Change, governed: &HiveType) -> Option<()> {
    let path = change.subject.inner();
    match (&change.what, path.split_last()) {
        (Difference::Retyped { before, .. }, _) => *hive_type.at_mut(path)? = before.clone(),
        (Difference::Reordered { before, .. }, _) => {
            hive_type.members_mut(path)?.sort_by_key(|member| {
                before.iter().position(|name| *name == member.name).unwrap_or(usize::MAX)
            });
        }
        (Difference::Added { .. }, Some((Step::Member(name), parent))) => {
            hive_type.members_mut(parent)?.retain(|it| it.name != *name)
        }
        (Difference::Removed { hive_type: Some(lost) }, Some((Step::Member(name), parent))) => {
            let (HiveType::Struct(were), members) = (governed.at(parent)?, hive_type.members_mut(parent)?)
            else {
                return None;
            };
            let earlier = were.iter().take_while(|member| member.name != *name);
            let place =
                earlier.filter_map(|old| members.iter().position(|member| member.name == old.name)).last();
            members.insert(
                place.map_or(0, |place| place + 1),
                Member { name: name.clone(), hive_type: lost.clone() },
            );
        }
        _ => {}
    }
    Some(())
}

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    Accepted,
    /// Accepted, and this subject's meaning now needs another look.
    Unconfirmed(Subject),
    /// Left as it is, for this reason, until `--prune`.
    Kept(&'static str),
}

pub struct AcceptOptions<'a> {
    pub prune: bool,
    pub today: Date,
    pub selects: &'a dyn Fn(&Change) -> bool,
    /// Whether removing a subject would remove a comment.
    pub has_comment: HasComment<'a>,
    /// The same, for the `fields` key of a column.
    pub fields_have_comment: HasComment<'a>,
    /// The subjects whose description was never in the catalog.
    pub only_copies: &'a BTreeSet<Subject>,
}

pub type HasComment<'a> = &'a dyn Fn(&Subject) -> bool;
