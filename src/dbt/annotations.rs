//! Turns what a manifest documents, constrains and tests into claims.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde_json::{Map, Value};

use super::checks::{Check, NoClaim, generic_tests, subject_of};
use super::constraints::constraints;
use super::draft::Draft;
use super::manifest::{Config, Manifest};
use super::meta::{list, owner, read_meta};
use super::relations::{Relation, Relations};
use super::sql::documented_field;
use crate::core::base::name::{TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, joined, some_of};
use crate::core::model::edit::annotation::{Annotation, Annotations};
use crate::core::schema::dataset::Claims;

const NAMES_IN_A_NOTICE: usize = 10;

/// `file` is the manifest's name in messages.
pub fn annotations(file: &str, manifest: &Manifest) -> Annotations {
    let relations = Relations::of(manifest);
    let mut reader = Reader { file, manifest, notices: Vec::new(), other_meta: BTreeSet::new() };
    let mut tested = reader.checks_by_table(&relations);
    let mut tables: BTreeMap<&TableId, Vec<&Relation<'_>>> = BTreeMap::new();
    for relation in &relations.all {
        tables.entry(&relation.table).or_default().push(relation);
    }

    let mut list = Vec::new();
    for (table, nodes) in tables {
        let mut draft = Draft { table: Subject::of_table(table), claims: BTreeMap::new() };
        let (mut checks, mut key) = (tested.remove(table).unwrap_or_default(), Vec::new());
        for relation in &nodes {
            reader.document(relation, &mut draft);
            let read = constraints(relation, &relations);
            for (kind, why) in read.passed_over {
                reader.notice(relation.unique_id, format!("its `{kind}` constraint is no claim: {why}"));
            }
            checks.extend(read.checks);
            if key.is_empty() {
                key = read.key;
            }
        }
        let unique_id = nodes[0].unique_id;
        let mut doubts = draft.add_field_claims(&checks);
        doubts.extend(draft.add_key(&key, &checks));
        for doubt in doubts {
            reader.notice(unique_id, doubt);
        }
        for (subject, claims) in draft.claims.into_iter().filter(|(_, claims)| claims != Claims::none()) {
            list.push(Annotation {
                place: format!("{file}: {unique_id}"),
                subject,
                claims,
                may_repeat_catalog: true,
            });
        }
    }
    if !reader.other_meta.is_empty() {
        let keys = some_of(&Vec::from_iter(reader.other_meta), NAMES_IN_A_NOTICE);
        reader.notices.push(format!("{file}: passed over under `meta`, as no claims: {keys}"));
    }
    Annotations { list, notices: reader.notices }
}

struct Reader<'a> {
    file: &'a str,
    manifest: &'a Manifest,
    notices: Vec<String>,
    other_meta: BTreeSet<String>,
}

/// What dbt lets people write on a table and on a column alike.
struct Documentation<'a> {
    description: Option<&'a str>,
    meta: Option<&'a Map<String, Value>>,
    tags: &'a Value,
    config: &'a Config,
}

impl Reader<'_> {
    fn notice(&mut self, unique_id: &str, text: String) {
        self.notices.push(format!("{}: {unique_id}: {text}", self.file));
    }

    fn checks_by_table(&mut self, relations: &Relations<'_>) -> BTreeMap<TableId, Vec<Check>> {
        let (mut checks, mut others) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for test in generic_tests(self.manifest, relations) {
            let weakened = test.why_weakened().map(NoClaim::Because);
            match test.check.and_then(|check| weakened.map_or(Ok(check), Err)) {
                Ok(check) => checks.entry(test.table).or_default().push(check),
                Err(NoClaim::OtherTest(name)) => others.push(name),
                Err(NoClaim::Because(why)) => self.notice(test.unique_id, format!("no claim, since {why}")),
            }
        }
        if !others.is_empty() {
            let tests = count(others.len(), "test");
            let names = some_of(&others.into_iter().sorted().dedup().collect_vec(), NAMES_IN_A_NOTICE);
            self.notices.push(format!("{}: passed over {tests} of other kinds: {names}", self.file));
        }
        checks
    }

    fn document(&mut self, relation: &Relation<'_>, draft: &mut Draft) {
        let node = relation.node;
        let (description, meta) = (node.description.as_deref(), node.meta.as_ref());
        let written = Documentation { description, meta, tags: &node.tags, config: &node.config };
        self.note_other_owners(relation, &written);
        let mut of_table = self.claims(&written, true);
        of_table.owner = of_table.owner.or_else(|| self.group_owner(node.group.as_deref()?));
        let mut all = vec![(draft.table.clone(), of_table)];
        for (name, column) in &node.columns {
            let subject = subject_of(&relation.table, &documented_field(name, column.quote == Some(true)));
            let (description, meta) = (column.description.as_deref(), column.meta.as_ref());
            let written = Documentation { description, meta, tags: &column.tags, config: &column.config };
            self.note_other_owners(relation, &written);
            all.push((subject, self.claims(&written, false)));
        }
        // A table may be a model and a source too. Two descriptions of it must not stop the whole run.
        for (subject, claims) in all {
            let differing = draft.add_documented(&subject, &claims);
            if !differing.is_empty() {
                let keys = joined(differing);
                self.notice(
                    relation.unique_id,
                    format!("passed over {keys} of {subject}: another node differs"),
                );
            }
        }
    }

    fn note_other_owners(&mut self, relation: &Relation<'_>, written: &Documentation<'_>) {
        let listed =
            written.config.meta.iter().chain(written.meta).find_map(|meta| meta.get("owner")?.as_array());
        if let [first, others @ ..] = &Vec::from_iter(listed.into_iter().flatten().filter_map(owner))[..]
            && !others.is_empty()
        {
            self.notice(
                relation.unique_id,
                format!("took {first} as the one owner, and passed over {}", joined(others)),
            );
        }
    }

    fn claims(&mut self, written: &Documentation<'_>, is_table: bool) -> Claims {
        let meta = written.meta.into_iter().chain(&written.config.meta).flatten();
        let meta = meta.map(|(key, value)| (key.clone(), value.clone())).collect();
        let (mut claims, passed_over) = read_meta(&meta, is_table);
        self.other_meta.extend(passed_over);
        let description = written.description.map(str::trim).filter(|text| !text.is_empty());
        claims.definition = claims.definition.or(description.map(Text::from));
        let tags = [written.tags, &written.config.tags].into_iter().filter_map(list).flatten();
        claims.tags = tags.chain(claims.tags).unique().collect();
        claims
    }

    fn group_owner(&self, name: &str) -> Option<Owner> {
        owner(&self.manifest.groups.values().find(|group| group.name == name)?.owner)
    }
}
