//! The registry. A rule is one file here, one line below, and one page in `docs/rules`.

mod checks;
pub mod evidence;
pub mod finding;
mod input;
mod rule;
pub mod since;
#[cfg(test)]
mod testing;

use std::str::FromStr;

use crate::core::base::words::did_you_mean;

pub use self::checks::Check;
pub use self::input::{
    CrawlerInput, DatabaseInput, ProposalInput, ReferenceInput, TableInput, TypeInput, WaiverInput,
};
pub use self::rule::{Property, Rule, RuleFamily};

macro_rules! registry {
    ($($module:ident,)*) => {
        $(pub mod $module;)*
        /// Of two findings of one severity, the earlier rule's is reported first.
        pub static RULES: &[&Rule] = &[$(&$module::RULE,)*];
        static CHECKS: &[&[Check]] = &[$($module::CHECKS,)*];
    };
}

registry! {
    field_type_drift,
    field_removed,
    field_renamed,
    dataset_removed,
    dataset_deprecated,
    dataset_kind_drift,
    field_order_drift,
    partition_drift,
    format_drift,
    read_settings_drift,
    view_sql_drift,
    target_drift,
    view_broken,
    mask_removed,
    job_broken,
    claim_refuted,
    partition_schema_drift,
    field_added,
    location_drift,
    environment_mixed,
    reference_broken,
    reference_type_mismatch,
    owner_unknown,
    meaning_unconfirmed,
    proof_stale,
    sensitivity_exposed,
    coverage_below_minimum,
    owner_missing,
    sensitivity_missing,
    snapshot_stale,
    database_unobserved,
    database_shrank,
    schema_unreadable,
    waiver_expired,
    waiver_unused,
    dataset_unreadable,
    field_duplicate,
    dataset_undocumented,
    classification_missing,
    nested_schema_ungoverned,
    dataset_ungoverned,
    description_drift,
    schema_approximated,
    lineage_unknown,
    lineage_stale,
    crawler_may_rewrite,
    settings_unpinned,
    key_unknown,
    inner_field_unknown,
    allowed_value_invalid,
    sensitivity_unknown,
    hive_type_unknown,
    policy_change,
    claim_weakened,
    breaking_change,
    untouched_meaning,
}

/// Every rule's checks, in the order of the registry.
pub fn checks() -> impl Iterator<Item = (&'static Rule, &'static Check)> {
    RULES.iter().zip(CHECKS).flat_map(|(rule, checks)| checks.iter().map(move |check| (*rule, check)))
}

impl Rule {
    /// Its place in the registry.
    pub fn rank(&self) -> usize {
        RULES.iter().position(|rule| *rule == self).unwrap_or(RULES.len())
    }
}

impl FromStr for &'static Rule {
    type Err = String;

    fn from_str(id: &str) -> Result<Self, String> {
        RULES.iter().copied().find(|rule| rule.id == id).ok_or_else(|| {
            let way_out = did_you_mean(id, RULES.iter().map(|rule| rule.id));
            format!(
                "there is no rule `{id}`; {}",
                way_out.as_deref().unwrap_or("`purport explain` lists the rules")
            )
        })
    }
}

/// By its place in the registry, which is enough for an index that only the same build reads.
impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.rank().serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for &'static Rule {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        RULES
            .get(usize::deserialize(deserializer)?)
            .copied()
            .ok_or_else(|| serde::de::Error::custom("no such rule"))
    }
}
