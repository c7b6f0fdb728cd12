//! The objects that several documents hold.

use indexmap::IndexMap;

use super::output::{output, text, texts};
use crate::core::audit::summary::Summary;
use crate::core::base::name::Name;
use crate::core::base::time::Time;
use crate::core::catalog::version::{CatalogVersion, NewestObservation};
use crate::core::coverage::{Counts, Coverage};
use crate::core::history::Caveat;
use crate::core::model::ModelVersion;
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::schema::diff::{Change, FlatChange, Impact};

output! {
    SummaryObject(it: &Summary) {
        error: usize = it.error,
        warning: usize = it.warning,
        info: usize = it.info,
        waived: usize = it.waived,
        unchecked: usize = it.unchecked,
        unverified: usize = it.unverified,
        /// How many claims are in each state.
        proofs: IndexMap<&'static str, usize> = it.proofs.each().map(|(state, count)| (state.word(), count)).collect(),
    }
    CountsObject(it: Counts) {
        total: usize = it.total,
        governed: usize = it.governed,
        defined: usize = it.defined,
        labelled: usize = it.labelled,
    }
    CoverageObject(it: &Coverage) {
        datasets: CountsObject = CountsObject::of(it.datasets),
        fields: CountsObject = CountsObject::of(it.fields),
        nested_fields: CountsObject = CountsObject::of(it.nested_fields),
    }
    ModelObject(it: &ModelVersion) {
        commit: Option<String> = text(it.commit),
        dirty: bool = it.dirty,
    }
    CatalogObject(it: &CatalogVersion) {
        commit: Option<String> = text(it.commit),
        databases: IndexMap<String, Observation> =
            it.databases.iter().map(|(name, seen)| (name.as_str().to_owned(), Observation::of(seen))).collect(),
    }
    Observation(it: &NewestObservation) {
        commit: Option<String> = text(it.commit),
        observed_at: Time = it.observed_at,
        whole_at: Option<Time> = it.whole_at,
    }
    CaveatObject(it: &Caveat) {
        kind: &'static str = it.kind(),
        commit: String = it.commit().0.to_string(),
        at: Time = it.commit().1,
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<String> = if let Caveat::Retracted { reason, .. } = it { Some(reason.clone()) } else { None },
        #[serde(skip_serializing_if = "Option::is_none")]
        databases: Option<Vec<String>> = match it {
            Caveat::OldSnapshot { databases, .. } => Some(texts(databases.iter().map(Name::as_str))),
            _ => None,
        },
        message: String = it.to_string(),
    }
    ChangeObject(it: &Change, policy: &Policy) {
        subject: String = it.subject.to_string(),
        #[serde(flatten)]
        what: FlatChange = it.flat(),
        /// Only on an unchecked change: where the value stands in Glue's table object.
        #[serde(skip_serializing_if = "Option::is_none")]
        key: Option<String> = it.as_unchecked().map(|value| value.key.clone()),
        /// Only on something personal that is added or removed.
        #[serde(skip_serializing_if = "Option::is_none")]
        sensitivity: Option<String> = text(it.sensitivity.as_ref()),
        impact: ImpactObject = ImpactObject::of(it.impact),
        message: String = it.describe(&policy.sensitivities),
    }
    ImpactObject(it: Impact) {
        queries: &'static str = it.queries.word(),
        files: &'static str = it.files.word(),
    }
    PolicyChangeObject(it: &PolicyChange) {
        key: &'static str = it.key,
        change: &'static str = if it.is_added { "added" } else { "removed" },
        message: String = it.describe(),
    }
    /// Something that may be missing from a list, or be in it wrongly.
    Unknown(subject: &dyn ToString, why: &str) {
        subject: String = subject.to_string(),
        why: String = why.to_owned(),
    }
}
