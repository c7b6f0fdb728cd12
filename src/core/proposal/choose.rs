//! Decides, change by change, what a proposal takes, leaves to a person, or takes back.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::branch_changes::BranchChanges;
use crate::core::audit::inputs::{Inputs, TablePair};
use crate::core::audit::renamed_tables::likely_table_renames;
use crate::core::audit::table::findings_of;
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::severity::Severity;
use crate::core::base::subject::Subject;
use crate::core::lineage::state::ViewState;
use crate::core::model::Model;
use crate::core::model::edit::Decision;
use crate::core::outcome::WhyLeftOut;
use crate::core::rules::dataset_ungoverned;
use crate::core::schema::attribute::Attribute;
use crate::core::schema::dataset::{Dataset, Element};
use crate::core::schema::diff::ChangeSet;
use crate::core::schema::diff::{Change, Difference, likely_renames};
use crate::core::schema::table::Table;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Choice {
    Take,
    /// The catalog has gone back on something that an earlier run proposed.
    Withdraw,
    /// A scheduled job must not make it official.
    LeaveOut(WhyLeftOut),
    /// Not selected, of a rule that is off, decided by a person on the branch, or settled on the governed branch.
    Pass,
}

pub struct DriftChooser<'a> {
    /// The governed branch's model.
    governed: &'a Model,
    /// With the governed branch's model.
    inputs: Inputs<'a>,
    earlier: &'a BranchChanges,
    breaking: bool,
    /// The first table that could not be read.
    failure: RefCell<Result<()>>,
    choices: RefCell<Vec<(Change, Choice)>>,
    /// Of the table whose changes are being chosen.
    drift: RefCell<Option<Rc<GovernedDrift>>>,
    /// The old and the new subject of each likely rename that is held back.
    renames: RefCell<BTreeSet<(Subject, Subject)>>,
    /// Both ids of each table that was likely renamed.
    renamed_tables: HashSet<TableId>,
}

/// How one table differs from its type on the governed branch.
struct GovernedDrift {
    pair: TablePair,
    view: Option<ViewState>,
    changes: ChangeSet,
    /// The old and the new subject of each likely rename, under either of the two.
    renames: HashMap<Subject, (Subject, Subject)>,
    /// The columns whose type holds a new name that Athena rejects.
    rejected: HashSet<Name>,
}

/// What a proposal did not take.
pub struct Untaken {
    pub left_out: Vec<(Change, WhyLeftOut)>,
    pub likely_renames: Vec<(Subject, Subject)>,
    pub withdrawn: Vec<Subject>,
}

impl<'a> DriftChooser<'a> {
    pub fn new(
        governed: &'a Model,
        inputs: Inputs<'a>,
        earlier: &'a BranchChanges,
        breaking: bool,
    ) -> Result<Self> {
        let candidates = governed.index.ids().filter(|id| !breaking && governed.get(id).is_some());
        let tables = likely_table_renames(&inputs, candidates)?;
        let renames =
            tables.iter().map(|(old, new)| (Subject::of_table(old), Subject::of_table(new))).collect();
        let renamed_tables = tables.into_iter().flat_map(|(old, new)| [old, new]).collect();
        let (choices, drift) = Default::default();
        Ok(Self {
            governed,
            inputs,
            earlier,
            breaking,
            failure: RefCell::new(Ok(())),
            choices,
            drift,
            renames: RefCell::new(renames),
            renamed_tables,
        })
    }

    pub fn takes(&self, change: &Change, on_branch: &TablePair) -> bool {
        let choice = self.choose(change, on_branch);
        self.choices.borrow_mut().push((change.clone(), choice));
        matches!(choice, Choice::Take | Choice::Withdraw)
    }

    /// `decisions` are what came of the changes that were taken.
    pub fn finish(self, decisions: &[(Change, Decision)]) -> Result<Untaken> {
        self.failure.into_inner()?;
        let kept = decisions.iter().filter(|(_, it)| matches!(it, Decision::Kept(_)));
        let kept: BTreeSet<_> = kept.map(|(change, _)| &change.subject).collect();
        let (mut left_out, mut withdrawn, mut seen) = (Vec::new(), BTreeSet::new(), HashSet::new());
        for (change, choice) in self.choices.into_inner() {
            match choice {
                Choice::LeaveOut(why) if seen.insert((change.subject.clone(), change.attribute())) => {
                    left_out.push((change, why))
                }
                Choice::Withdraw if !kept.contains(&change.subject) => drop(withdrawn.insert(change.subject)),
                _ => {}
            }
        }
        Ok(Untaken {
            left_out,
            likely_renames: Vec::from_iter(self.renames.into_inner()),
            withdrawn: Vec::from_iter(withdrawn),
        })
    }

    pub fn takes_table(&self, id: &TableId) -> bool {
        let rule = &dataset_ungoverned::RULE;
        !self.governed.index.has(id)
            && self.governed.policy.severity(rule.id, &Subject::of_table(id), rule.severity).is_some()
            && !self.renamed_tables.contains(id)
            && !self.earlier.people_edited(id)
            && !self.was_declined(id)
    }

    fn was_declined(&self, id: &TableId) -> bool {
        !self.breaking
            && self.earlier.amended.iter().any(|then| then.presence(id) == self.inputs.catalog.presence(id))
    }

    /// `change` is from the branch's model to the catalog, and is judged by how the governed branch stands to it.
    fn choose(&self, change: &Change, on_branch: &TablePair) -> Choice {
        let id = &on_branch.id;
        let overlapping = |tables: &'a BTreeMap<TableId, ChangeSet>| {
            tables.get(id).map(|changes| changes.overlapping(change)).unwrap_or_default()
        };
        // Writing a definition for a field is no decision about its type.
        let is_decision = |other: &&Change| other.attribute().is_none_or(Attribute::is_structural);
        if !self.inputs.scope.covers(&change.subject)
            || overlapping(&self.earlier.by_people).iter().any(is_decision)
        {
            return Choice::Pass;
        }
        let (governed, is_own) = (self.governed_drift(on_branch), !overlapping(&self.earlier.own).is_empty());
        let pair = &governed.pair;
        let drift =
            if is_own { governed.changes.overlapping(change) } else { governed.changes.equivalent(change) };
        let (view, policy) = (governed.view.as_ref(), &self.governed.policy);
        let severities = Vec::from_iter(
            drift
                .iter()
                .flat_map(|other| findings_of(pair, view, other, policy, self.inputs.today()))
                .map(|found| found.map(|it| it.severity)),
        );
        match drift[..] {
            [] if is_own && (pair.governed.is_some() || pair.observed.is_none()) => return Choice::Withdraw,
            [] => return if is_own { Choice::Take } else { Choice::Pass },
            _ if !severities.is_empty() && severities.iter().all(Option::is_none) => return Choice::Pass,
            _ if self.breaking => return Choice::Take,
            _ => {}
        }
        // Taking only the new half would add a field that lacks the old one's meaning and sensitivity.
        let rename = governed.renames.get(&change.subject);
        self.renames.borrow_mut().extend(rename.cloned());
        if writes_type(change)
            && change.subject.column().is_some_and(|column| governed.rejected.contains(column))
        {
            Choice::LeaveOut(WhyLeftOut::RejectedByAthena)
        } else if severities.contains(&Some(Severity::Error)) {
            Choice::LeaveOut(WhyLeftOut::Error)
        } else if governed.view.as_ref().is_some_and(|it| it.may_unmask.is_some()) {
            Choice::LeaveOut(WhyLeftOut::MayUnmask)
        } else if rename.is_some() || self.renamed_tables.contains(id) || (!is_own && self.was_declined(id)) {
            Choice::Pass
        } else {
            Choice::Take
        }
    }

    fn governed_drift(&self, on_branch: &TablePair) -> Rc<GovernedDrift> {
        let mut last = self.drift.borrow_mut();
        if let Some(known) = last.as_ref().filter(|known| known.pair.id == on_branch.id) {
            return known.clone();
        }
        let pair = TablePair {
            id: on_branch.id.clone(),
            governed: self.governed.get(&on_branch.id).cloned(),
            observed: on_branch.observed.clone(),
            presence: on_branch.presence,
        };
        let (mut changes, mut renames) = (ChangeSet::default(), HashMap::new());
        changes.extend(pair.drift());
        for (old, new) in likely_renames(changes.all()) {
            renames.extend([old, new].map(|half| (half.clone(), (old.clone(), new.clone()))));
        }
        let view =
            self.inputs.view_state(&pair).map_err(|error| self.failure.replace(Err(error))).ok().flatten();
        let columns = changes.all().iter().filter_map(|change| change.subject.column()).dedup();
        let is_rejected = |column: &&Name| {
            pair.observed.as_ref().is_some_and(|table| has_new_rejected_name(column, pair.dataset(), table))
        };
        let rejected = columns.filter(is_rejected).cloned().collect();
        last.insert(Rc::new(GovernedDrift { pair, view, changes, renames, rejected })).clone()
    }
}

/// A new table that Athena cannot query is left to a person.
pub fn can_be_queried(table: &Table) -> bool {
    !table.facts.lacks_metadata_location
        && !table.columns().any(|(column, _)| has_new_rejected_name(&column.name, None, table))
}

/// Accepting a change writes the column's whole type, and with it any name that Athena rejects.
fn writes_type(change: &Change) -> bool {
    matches!(change.what, Difference::Added { .. })
        || change.attribute() == Some(Attribute::HiveType)
        || !change.subject.inner().is_empty()
}

fn has_new_rejected_name(column: &Name, governed: Option<&Dataset>, table: &Table) -> bool {
    let rejected = |dataset: &Dataset| {
        dataset
            .element(column)
            .and_then(Element::nested_type)
            .map(|it| it.rejected_members())
            .unwrap_or_default()
    };
    let known = governed.map(rejected).unwrap_or_default();
    let is_new_duplicate =
        table.facts.duplicates.contains(column) && governed.is_none_or(|it| it.element(column).is_none());
    is_new_duplicate || rejected(&table.dataset).iter().any(|path| !known.contains(path))
}
