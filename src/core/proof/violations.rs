//! Finds the violations that stand against a claim. No edit of the model mends the data, so they include those
//! found under an earlier name, and those of a looser claim, such as a longer list of values.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use itertools::Itertools;

use super::claim::{Claim, Statement, Test};
use super::record::{Run, TableEvidence};
use super::runs::LiveRuns;
use crate::core::base::name::{Name, Text};
use crate::core::base::subject::{Step, Subject};
use crate::core::base::time::Time;
use crate::core::schema::dataset::Dataset;

/// The most names that are followed for one subject. Each renamed step of its path multiplies them.
const MOST_NAMES: usize = 32;

/// `subject`, and then each name that it had by the `formerly` of its type.
fn names_of(subject: &Subject, dataset: Option<&Dataset>) -> Vec<Subject> {
    let Some(dataset) = dataset else { return vec![subject.clone()] };
    let mut names = vec![dataset.subject()];
    names.extend(dataset.former_ids().map(|id| Subject::of_table(&id)));
    let (mut own, first_field) = (dataset.subject(), dataset.subject().steps().len());
    for step in subject.steps().iter().skip(first_field) {
        own = own.descendant(std::slice::from_ref(step));
        let formers = dataset.meaning_at(&own).into_iter().flat_map(|meaning| &meaning.formerly);
        let formers = formers.map(|former| Name::new(former));
        let steps = Vec::from_iter([step.clone()].into_iter().chain(formers.map(Step::Member)));
        let longer = names.iter().cartesian_product(&steps);
        names =
            longer.map(|(name, step)| name.descendant(std::slice::from_ref(step))).take(MOST_NAMES).collect();
    }
    names
}

/// The runs of one test of one claim, under all of that claim's names.
struct Tested<'e> {
    terms: Option<BTreeSet<String>>,
    runs: Vec<&'e Run>,
}

/// Whether a table that passes `test` with the terms `strict` must pass it with `loose`.
fn implies(test: Test, strict: &Option<BTreeSet<String>>, loose: &Option<BTreeSet<String>>) -> bool {
    match (strict, loose, test) {
        (Some(strict), Some(loose), Test::PrimaryKeyNotNull) => strict.is_superset(loose),
        (Some(strict), Some(loose), _) => strict.is_subset(loose),
        _ => strict == loose,
    }
}

/// A field's earlier name, which another field has taken.
pub struct ReusedName {
    pub name: Subject,
    /// The field that had it first.
    pub renamed_to: Subject,
    /// When the catalog first showed the rename.
    pub at: Time,
}

pub struct ClaimPast<'n, 'e> {
    pub reused_names: &'n [ReusedName],
    /// The table's own, and that of its earlier names.
    pub evidence: &'e [Arc<TableEvidence>],
    pub governed: &'e Dataset,
    /// The types that its references point at.
    pub targets: &'e [&'e Dataset],
    pub now: Time,
}

impl<'e> ClaimPast<'_, 'e> {
    /// Whether a run that is recorded under `name` was about the field that is now called `subject`.
    pub fn is_about(&self, run: &Run, name: &Subject, subject: &Subject) -> bool {
        let mut reuses = self.reused_names.iter().filter(|it| name.is_within(&it.name));
        reuses.all(|it| (run.at < it.at) == subject.is_within(&it.renamed_to))
    }

    /// Only the runs that `counts` are looked at.
    pub fn violations(&self, claim: &Claim, test: Test, counts: impl Fn(&Run) -> bool) -> Vec<&'e Run> {
        let (all, terms) = (self.tested(claim, test, counts), claim.statement.terms());
        let mut standing = Vec::new();
        for tested in all.iter().filter(|it| implies(test, &terms, &it.terms)) {
            if tested.runs.iter().all(|run| run.violations == 0) {
                continue;
            }
            let stricter =
                all.iter().filter(|it| it.terms != tested.terms && implies(test, &it.terms, &tested.terms));
            let clean = stricter.flat_map(|it| &it.runs).filter(|run| run.violations == 0);
            standing.extend(LiveRuns::of(tested.runs.iter().chain(clean).copied().sorted()).violations);
        }
        standing
    }

    fn tested(&self, claim: &Claim, test: Test, counts: impl Fn(&Run) -> bool) -> Vec<Tested<'e>> {
        let subjects = names_of(&claim.subject, Some(self.governed));
        let same_claims: BTreeSet<Text> = subjects
            .iter()
            .cartesian_product(self.spellings(claim))
            .map(|(subject, statement)| Claim { subject: subject.clone(), statement }.id())
            .collect();
        let mut by_terms = HashMap::<_, Vec<_>>::new();
        for (evidence, subject) in self.evidence.iter().cartesian_product(&subjects) {
            for id in evidence.claim_ids(subject, test) {
                let runs = evidence.runs(id, test, self.now);
                let terms = match runs.iter().find_map(|run| run.terms.as_ref()) {
                    _ if same_claims.contains(id) => claim.statement.terms(),
                    Some(columns) if test != Test::AllowedValues => Some(self.present_names(columns)),
                    Some(values) => Some(values.clone()),
                    None => continue,
                };
                let own =
                    runs.iter().filter(|run| counts(run) && self.is_about(run, subject, &claim.subject));
                by_terms.entry(terms).or_default().extend(own);
            }
        }
        by_terms.into_iter().sorted().map(|(terms, runs)| Tested { terms, runs }).collect()
    }

    /// The claim's statement, with each earlier name of what it names.
    fn spellings(&self, claim: &Claim) -> Vec<Statement> {
        match &claim.statement {
            Statement::Reference(target) => {
                let dataset = self.targets.iter().copied().find(|it| Some(&it.id) == target.table().as_ref());
                names_of(target, dataset).into_iter().map(Statement::Reference).collect()
            }
            Statement::Key(_) => {
                let columns = claim.fields().into_iter().map(|field| {
                    let names = names_of(&field, Some(self.governed));
                    Vec::from_iter(names.iter().filter_map(Subject::column).unique().cloned())
                });
                columns
                    .multi_cartesian_product()
                    .take(MOST_NAMES)
                    .map(|key| Statement::Key(key.into_iter().collect()))
                    .collect()
            }
            other => vec![other.clone()],
        }
    }

    fn present_names(&self, columns: &BTreeSet<String>) -> BTreeSet<String> {
        let present = |column: &String| {
            let name = Name::new(column);
            let mut elements = self.governed.elements().iter();
            let heir =
                || elements.find(|it| it.meaning.formerly.iter().any(|former| Name::new(former) == name));
            match self.governed.element(&name).or_else(heir) {
                Some(element) => element.name.to_lower().as_str().to_owned(),
                None => column.clone(),
            }
        };
        columns.iter().map(present).collect()
    }
}
