//! What changed in `purport.yaml` and `waivers.yaml`: the rules by which everything else is judged.

use std::collections::BTreeSet;

use super::Model;
use super::defaults::DefaultsEntry;
use super::files::{POLICY_FILE, WAIVERS_FILE};
use super::policy::{Policy, Severities};
use super::source::Source;
use super::waiver::{Waiver, Waivers};
use crate::core::base::selector::Selector;
use crate::core::base::severity::Severity;
use crate::core::base::time::Age;
use crate::core::base::words::joined;
use crate::core::model::environment::Environment;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PolicyChange {
    /// `waivers`, or a key of `purport.yaml`.
    pub key: &'static str,
    pub is_added: bool,
    /// The setting that came or went, in words.
    pub setting: String,
}

const WAIVERS_KEY: &str = "waivers";

impl PolicyChange {
    pub fn file(&self) -> &'static str {
        if self.key == WAIVERS_KEY { WAIVERS_FILE } else { POLICY_FILE }
    }

    pub fn describe(&self) -> String {
        format!("{} {}", if self.is_added { "now" } else { "no longer" }, self.setting)
    }
}

fn severities(rules: &Severities) -> impl Iterator<Item = String> {
    rules.iter().map(|(rule, level)| format!("sets {rule} to {}", level.map_or("off", Severity::word)))
}

/// Each setting as a phrase, so that comparing phrases compares settings.
fn settings(policy: &Policy) -> Vec<(&'static str, String)> {
    let mut settings = vec![
        ("format", format!("uses format {}", policy.format)),
        ("governed_branch", format!("governs the branch {}", policy.governed_branch)),
        ("catalog_branch", format!("takes snapshots from the branch {}", policy.catalog_branch)),
        ("sensitivities", format!("ranks sensitivity as {}", joined(&policy.sensitivities))),
    ];
    settings.extend(
        policy
            .catalog_names
            .iter()
            .map(|name| ("catalog_names", format!("takes the catalog {name} for Glue"))),
    );
    settings.extend(policy.exclude.iter().map(|selector| ("exclude", format!("excludes {selector}"))));
    settings.extend(policy.owners.iter().map(|_| ("owners", "checks owners against a list".to_owned())));
    settings
        .extend(policy.owners.iter().flatten().map(|owner| ("owners", format!("knows the owner {owner}"))));
    settings.push(("max_snapshot_age", format!("allows snapshots to be {} old", policy.max_snapshot_age)));
    settings.extend(
        policy
            .parameters
            .volatile
            .iter()
            .map(|key| ("volatile_parameters", format!("leaves {key} out of snapshots"))),
    );
    settings.extend(
        policy
            .min_coverage
            .iter()
            .map(|(measure, least)| ("min_coverage", format!("requires {least}% of {measure}"))),
    );
    settings.extend(
        policy
            .parameters
            .read
            .iter()
            .map(|key| ("read_parameters", format!("counts {key} as a read setting"))),
    );
    let evidence_age = |age: Age| format!("allows evidence to be {age} old");
    settings.push(("max_evidence_age", evidence_age(policy.max_evidence_age)));
    settings.push(("max_lineage_age", format!("allows jobs to go unseen for {}", policy.max_lineage_age)));
    settings.push(("personal_from", format!("counts {} and above as personal", policy.personal_from)));
    for entry in policy.defaults.iter() {
        let values = [
            ("owner", entry.owner.as_deref()),
            ("sensitivity", entry.sensitivity.as_deref()),
            ("definition", entry.definition.as_deref().map(str::trim)),
        ];
        for (key, value) in values.into_iter().chain(entry.tags.iter().map(|tag| ("tag", Some(tag.as_str()))))
        {
            let setting = |(selector, value)| ("defaults", format!("gives {selector} the {key} {value}"));
            settings.extend(itertools::iproduct!(&entry.selectors, value).map(setting));
        }
    }
    settings.extend(
        policy.contacts.iter().map(|(owner, contact)| ("contacts", format!("reaches {owner} as {contact}"))),
    );
    for Environment { name, catalog_branch, databases, locations } in &policy.environments {
        settings
            .push(("environments", format!("takes snapshots of {name} from the branch {catalog_branch}")));
        settings.extend(
            databases
                .0
                .iter()
                .chain(locations)
                .map(|(there, model)| ("environments", format!("reads {there} in {name} as {model}"))),
        );
    }
    for (label, Source { databases, profile }) in &policy.sources {
        settings.push(("sources", format!("governs the source {label}")));
        settings.extend(
            profile.iter().map(|name| ("sources", format!("reaches {label} with the profile {name}"))),
        );
        settings.extend(
            databases
                .0
                .iter()
                .map(|(there, model)| ("sources", format!("reads {there} in {label} as {model}"))),
        );
    }
    settings.extend(severities(&policy.rules).map(|setting| ("rules", setting)));
    for entry in policy.overrides.iter() {
        let age = entry.max_snapshot_age.map(|age| format!("allows snapshots to be {age} old"));
        settings.extend(
            severities(&entry.rules)
                .chain(age)
                .chain(entry.max_evidence_age.map(evidence_age))
                .map(|setting| ("overrides", format!("{setting} for {}", joined(&entry.selectors)))),
        );
    }
    settings
}

fn waiver(waiver: &Waiver) -> (&'static str, String) {
    let observed = waiver
        .observed
        .as_ref()
        .map(|observed| format!(" as long as it finds `{observed}`"))
        .unwrap_or_default();
    let until = waiver.until.map_or_else(|| "with no expiry".to_owned(), |until| format!("until {until}"));
    (
        WAIVERS_KEY,
        format!("waives {} on {}{observed}, {until}: {}", waiver.rule, waiver.subject, waiver.reason.trim()),
    )
}

pub fn diff_policy(before: &Model, after: &Model) -> Vec<PolicyChange> {
    let [old, new] = [before, after].map(|model| {
        settings(&model.policy)
            .into_iter()
            .chain(model.waivers.all().iter().map(waiver))
            .collect::<BTreeSet<_>>()
    });
    let change = |is_added| {
        move |(key, setting): &(&'static str, String)| PolicyChange {
            key,
            is_added,
            setting: setting.clone(),
        }
    };
    let mut changes: Vec<_> =
        new.difference(&old).map(change(true)).chain(old.difference(&new).map(change(false))).collect();
    // Later entries win, so their order is a setting too.
    let (old, new) = (&before.policy, &after.policy);
    for (key, differs) in
        [("overrides", old.overrides != new.overrides), ("defaults", old.defaults != new.defaults)]
    {
        if differs && changes.iter().all(|change| change.key != key) {
            changes.push(PolicyChange {
                key,
                is_added: true,
                setting: format!("applies the {key} in another order"),
            });
        }
    }
    changes.sort_by_key(|change| change.key);
    changes
}

/// The `defaults` and the waivers of `model` whose selectors are `wanted`, as a model with nothing else.
pub fn defaults_and_waivers(model: &Model, wanted: impl Fn(&Selector) -> bool) -> Model {
    let narrowed = |entry: &DefaultsEntry| {
        let selectors = Vec::from_iter(entry.selectors.iter().filter(|it| wanted(it)).cloned());
        (!selectors.is_empty()).then(|| DefaultsEntry { selectors, ..entry.clone() })
    };
    let mut part = Model::default();
    part.policy.defaults = model.policy.defaults.iter().filter_map(narrowed).collect();
    part.waivers =
        Waivers::new(model.waivers.all().iter().filter(|it| wanted(&it.subject)).cloned().collect());
    part
}
