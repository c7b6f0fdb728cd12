//! Which tables an audit cannot vouch for, because no import has seen them lately or at all.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Catalog, Database, Stamp};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::base::time::{Age, Time};
use crate::core::model::policy::Policy;
use crate::core::model::{ModelSource, Type};

/// How recently one table was seen. Audits, the report and the data dictionary all go by this.
#[derive(Debug, Clone, Copy)]
pub struct Freshness {
    /// When an import last saw the table, or saw that it is absent.
    pub last_seen: Option<Time>,
    /// The `max_snapshot_age` that has passed since then.
    pub exceeded_limit: Option<Age>,
    /// The newest export lacked it along with most of its database, so it was kept as it was.
    pub is_held: bool,
}

impl Freshness {
    pub fn of(id: &TableId, catalog: &Catalog, policy: &Policy, now: Time) -> Self {
        let database = catalog.databases.get(&id.database);
        let last_seen = catalog.last_seen(id).map(|stamp| stamp.at);
        let limit = policy.max_age(id);
        Self {
            last_seen,
            exceeded_limit: last_seen.is_some_and(|seen| is_older(seen, limit, now)).then_some(limit),
            is_held: database.is_some_and(|database| database.is_held(&id.table)),
        }
    }
}

fn is_older(seen: Time, limit: Age, now: Time) -> bool {
    now - seen > limit.length()
}

pub struct StaleTable<'a> {
    pub table: &'a Name,
    pub last_seen: Time,
    pub limit: Age,
}

/// The tables of one database that are stale, unseen or held. Excluded tables are left out.
#[derive(Default)]
pub struct UnverifiedTables<'a> {
    pub stale: Vec<StaleTable<'a>>,
    /// Governed, and neither seen nor known to be absent.
    pub unseen: Vec<&'a Name>,
    /// Kept as they were when an export lost them; governed or not.
    pub held: Vec<&'a Name>,
    pub holds_governed: bool,
}

impl<'a> UnverifiedTables<'a> {
    pub fn of(
        name: &'a Name,
        catalog: &'a Catalog,
        model: &'a dyn ModelSource,
        scope: &Scope,
        now: Time,
    ) -> Result<Self> {
        let (policy, database) = (model.policy(), catalog.databases.get(name));
        let matters = |id: &TableId| scope.reaches_table(id) && !model.excludes(id);
        let held = database.into_iter().flat_map(Database::held_tables);
        let mut found = Self {
            held: held.filter(|table| matters(&TableId::new(name, table))).collect(),
            ..Self::default()
        };
        found.holds_governed = found.held.iter().any(|table| model.index().has(&TableId::new(name, table)));
        // History calls this for every snapshot, so skip the tables if the whole database was seen recently.
        let is_recent = |whole: Stamp| !is_older(whole.at, policy.shortest_max_age(), now);
        if database.and_then(|database| database.whole).is_some_and(is_recent) {
            return Ok(found);
        }
        for id in model.index().ids_in(name).filter(|id| matters(id)) {
            match Freshness::of(id, catalog, policy, now) {
                Freshness { last_seen: Some(last_seen), exceeded_limit: Some(limit), .. } => {
                    found.stale.push(StaleTable { table: &id.table, last_seen, limit });
                }
                Freshness { last_seen: None, .. } if !may_be_absent(model, id, now)? => {
                    found.unseen.push(&id.table)
                }
                _ => {}
            }
        }
        Ok(found)
    }

    pub fn names(&self) -> BTreeSet<&'a Name> {
        let stale = self.stale.iter().map(|stale| stale.table);
        stale.chain(self.unseen.iter().chain(&self.held).copied()).collect()
    }
}

/// Nobody expects to see a table that is planned or deprecated.
fn may_be_absent(model: &dyn ModelSource, id: &TableId, now: Time) -> Result<bool> {
    let is_announced = |governed: Arc<Type>| {
        governed.dataset.announcement(&Subject::of_table(id), now.date_naive()).is_some()
    };
    Ok(model.read(id)?.is_some_and(is_announced))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::model::Model;
    use crate::core::model::policy::Override;
    use crate::core::testing::*;

    fn three_days() -> Policy {
        Policy { max_snapshot_age: Age::days(3), ..Policy::default() }
    }

    fn freshness(policy: &Policy, exports: impl IntoIterator<Item = Catalog>) -> Freshness {
        Freshness::of(&table_id("db.t"), &absorbed(exports), policy, time(TODAY))
    }

    fn unverified(model: &Model, catalog: &Catalog) -> Vec<String> {
        let name = Name::new("db");
        let found = UnverifiedTables::of(&name, catalog, model, &Scope::default(), time(TODAY)).unwrap();
        found.names().iter().map(ToString::to_string).collect()
    }

    #[test]
    fn a_table_is_stale_only_past_the_limit() {
        let exceeded = |policy, day| freshness(&policy, [whole_export(day, "t")]).exceeded_limit;
        assert_eq!(exceeded(three_days(), TODAY - 4), Some(Age::days(3)));
        assert_eq!(exceeded(three_days(), TODAY - 3), None);
        assert_eq!(exceeded(Policy::default(), 1), None);
    }

    #[test]
    fn only_a_whole_export_counts_as_seeing_a_table_that_it_lacks() {
        assert_eq!(freshness(&three_days(), [whole_export(9, "other")]).last_seen, Some(time(9)));
        assert_eq!(freshness(&three_days(), [partial_export(9, "other")]).last_seen, None);
    }

    #[test]
    fn a_lost_table_is_held_until_it_is_seen_again() {
        assert!(freshness(&three_days(), [whole_export(7, "t"), doubted_export(8, "t")]).is_held);
        assert!(!freshness(&three_days(), [doubted_export(8, "t"), partial_export(9, "t")]).is_held);
    }

    #[test]
    fn an_override_can_shorten_the_limit_of_one_table() {
        let mut model = model(["db.t", "db.u"].map(|id| dataset("a int").named(id)));
        let selectors = vec!["db.t".parse().unwrap()];
        let strict = Override {
            selectors,
            rules: Default::default(),
            max_snapshot_age: "1d".parse().ok(),
            max_evidence_age: None,
        };
        model.policy = Policy { overrides: [strict].into_iter().collect(), ..three_days() };
        assert_eq!(unverified(&model, &whole_export(TODAY - 2, "t u")), ["t"]);
    }

    #[test]
    fn planned_and_excluded_tables_need_not_be_seen() {
        let planned = dataset("a int").named("db.planned").with(|it| it.meaning.planned = Some(date(TODAY)));
        let mut model = model([dataset("a int"), dataset("a int").named("db.excluded"), planned]);
        model.policy.exclude = ["db.excluded".parse().unwrap()].into_iter().collect();
        assert_eq!(unverified(&model, &Catalog::default()), ["t"]);
    }
}
