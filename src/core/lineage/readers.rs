//! Finds the views that read a table, in any database, and those that a change to it reaches.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use rayon::prelude::*;

use super::query_lineage::Derivation;
use super::recorded::Job;
use super::views::{View, Views, locked};
use crate::core::base::error::Result;
use crate::core::base::name::{Name, TableId, Text};
use crate::core::base::scope::Scope;
use crate::core::base::subject::Subject;
use crate::core::schema::diff::{Change, Difference};
use crate::core::schema::hive::{HiveType, Primitive, TypeFamily};
use crate::core::schema::table::Table;
use crate::core::sql::Dialect;

/// All the views of a catalog. Only those whose text mentions a table are resolved to see if they read it.
pub struct ViewIndex<'a> {
    pub views: Views<'a>,
    /// In the order of their ids.
    all: Vec<Arc<Table>>,
    /// Places in `all`, by each word of a view's query.
    by_word: HashMap<Text, Vec<usize>>,
    readers: Mutex<HashMap<TableId, Arc<[Arc<View>]>>>,
}

/// What happens to a table or a field.
pub enum Upheaval {
    /// It is gone, renamed, retyped, or read differently.
    Changed,
    /// It is a view whose query fails. This reaches no further than the next such view, whose own finding goes on.
    Broken,
    Added,
    /// From this type.
    Widened(HiveType),
}

impl Upheaval {
    /// Returns `None` for a change that no view can notice.
    pub fn of(change: &Change) -> Option<Self> {
        match &change.what {
            Difference::Retyped { before, after } if before.widens_to(after) => {
                Some(Self::Widened(before.clone()))
            }
            Difference::Removed { .. } | Difference::Renamed { .. } | Difference::Retyped { .. } => {
                Some(Self::Changed)
            }
            Difference::Added { .. } => Some(Self::Added),
            _ => None,
        }
    }
}

/// A view that a change reaches.
pub struct ReachedView {
    pub view: Arc<View>,
    /// The view that it reads, where it does not read the changed table itself.
    pub through: Option<TableId>,
    pub depth: usize,
}

/// An exposure, or a job that writes no table, that a change reaches.
pub struct ReachedConsumer {
    pub job: Job,
    pub reads: TableId,
    pub depth: usize,
}

fn words(text: &str) -> impl Iterator<Item = Text> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .map(|word| Text::from(Name::lower(word).as_str()))
}

/// A name may hold any character, so it is looked up by its first word.
fn first_word(table: &Name) -> Text {
    words(table.as_str()).next().unwrap_or_default()
}

impl View {
    /// Whether the query touches `subject`, something inside it, or a struct around it, or did until it went.
    pub fn reads(&self, subject: &Subject) -> bool {
        let (Some(id), lineage) = (subject.table(), &self.lineage) else { return false };
        let Some(column) = subject.column().map(|name| Subject::of_field(&id, name, &[])) else {
            return lineage.tables.contains(&id);
        };
        if self.opaque.contains(&id) {
            return true;
        }
        let mut in_column = lineage.reads.range(&column..).take_while(|read| read.is_within(&column));
        in_column.any(|read| read.overlaps(subject)) || self.fails_over(subject)
    }

    fn fails_over(&self, subject: &Subject) -> bool {
        let mut causes = self.lineage.faults.iter().flat_map(|fault| fault.subjects(&self.lineage));
        causes.any(|cause| cause.column().is_some() && cause.overlaps(subject))
    }

    fn is_hit_by(&self, subject: &Subject, upheaval: &Upheaval) -> bool {
        match upheaval {
            Upheaval::Changed | Upheaval::Broken => self.reads(subject),
            _ if self.fails_over(subject) => true,
            // The other engines fix `*` when the view is created, and coerce freely.
            _ if self.dialect != Dialect::Trino => false,
            Upheaval::Added => {
                let is_starred = subject.table().is_some_and(|id| self.lineage.starred.contains(&id));
                is_starred && subject.inner().is_empty() && !self.reads(subject)
            }
            Upheaval::Widened(narrow) => {
                let is_number = narrow.primitive().and_then(Primitive::family) == Some(TypeFamily::Number);
                let mut copies = self
                    .lineage
                    .columns
                    .iter()
                    .filter(|it| it.sources.contains(&(subject.clone(), Derivation::Copy)));
                is_number
                    && copies.any(|copy| {
                        self.table.dataset.type_at(&self.column_subject(&copy.name)).as_ref() == Some(narrow)
                    })
            }
        }
    }
}

impl<'a> ViewIndex<'a> {
    pub fn new(views: Views<'a>) -> Result<Self> {
        let databases = views.catalog.databases.iter().filter(|(_, database)| !database.has_no_views);
        let candidates = databases
            .flat_map(|(name, it)| it.tables.iter().map(move |(table, content)| (name, table, *content)));
        let read = |(database, table, content)| {
            views.tables.read_view(&TableId::new(database, table), content, &views.model.policy().parameters)
        };
        let all = Vec::from_iter(candidates)
            .into_par_iter()
            .filter_map(|it| read(it).transpose())
            .collect::<Result<Vec<_>>>()?;
        let mut by_word: HashMap<Text, Vec<usize>> = HashMap::new();
        for (place, table) in all.iter().enumerate() {
            let query = table.facts.view.as_deref();
            let dialects =
                query.into_iter().flat_map(|it| it.each_dialect.iter().map(|(_, query)| query).chain([it]));
            let listed = query
                .into_iter()
                .flat_map(|it| &it.listed_tables)
                .chain(table.dataset.target.as_ref().map(|it| &it.table));
            let written = dialects.flat_map(|query| words(query.sql.as_deref().unwrap_or_default()));
            for word in written.chain(listed.map(|id| first_word(&id.table))).chain([Text::default()]) {
                let places = by_word.entry(word).or_default();
                places.extend((places.last() != Some(&place)).then_some(place));
            }
        }
        Ok(Self { views, all, by_word, readers: Mutex::default() })
    }

    /// Every view, resolved.
    pub fn all(&self) -> Result<Vec<Arc<View>>> {
        self.all.par_iter().filter_map(|table| self.views.of_table(table).transpose()).collect()
    }

    /// The views whose text holds the table's name, whatever it stands for there.
    pub fn mentioning(&self, id: &TableId) -> Result<Vec<Arc<View>>> {
        let places = self.by_word.get(&first_word(&id.table)).into_iter().flatten();
        places.filter_map(|place| self.views.of_table(&self.all[*place]).transpose()).collect()
    }

    /// The views that read the table directly, and the tables that are built from it.
    pub fn readers(&self, id: &TableId) -> Result<Arc<[Arc<View>]>> {
        if let Some(known) = locked(&self.readers).get(id) {
            return Ok(known.clone());
        }
        let candidates = self.mentioning(id)?.into_iter().chain(self.views.built_from(id)?);
        let readers: Arc<[_]> = candidates.filter(|view| view.lineage.tables.contains(id)).collect();
        if !readers.is_empty() {
            locked(&self.readers).insert(id.clone(), readers.clone());
        }
        Ok(readers)
    }

    /// The views that directly read a table which `scope` reaches.
    pub fn readers_of_scope(&self, scope: &Scope) -> Result<Vec<Arc<View>>> {
        let Some(ids) = scope.tables() else {
            let mut all = [self.all()?, self.views.all_built()?].concat();
            all.sort_by(|a, b| a.id.cmp(&b.id));
            all.retain(|view| view.lineage.tables.iter().any(|id| scope.reaches_table(id)));
            return Ok(all);
        };
        let mut found = BTreeMap::new();
        for id in &ids {
            found.extend(self.readers(id)?.iter().map(|view| (view.id.clone(), view.clone())));
        }
        Ok(found.into_values().collect())
    }

    /// The views that it hits, and all the views above those, nearest first.
    pub fn reached_by(&self, subject: &Subject, upheaval: &Upheaval) -> Result<Vec<ReachedView>> {
        let Some(id) = subject.table() else { return Ok(Vec::new()) };
        let [links, hit] =
            self.readers_through_links(subject, |view, subject| view.is_hit_by(subject, upheaval))?;
        let is_last = |view: &Arc<View>| {
            Ok(matches!(upheaval, Upheaval::Broken)
                && !view.is_built()
                && !self.views.model.excludes(&view.id)
                && self.views.state(view.clone(), None)?.is_broken())
        };
        self.climb(hit, links.iter().map(|link| link.id.clone()).chain([id]).collect(), is_last)
    }

    /// The links to the table of `subject`, and the views that `is_hit` by it there or in one of the links.
    pub fn readers_through_links(
        &self,
        subject: &Subject,
        is_hit: impl Fn(&View, &Subject) -> bool,
    ) -> Result<[Vec<Arc<View>>; 2]> {
        let (mut links, mut hit) = (Vec::new(), Vec::new());
        let Some(id) = subject.table() else { return Ok([links, hit]) };
        for reader in self.readers(&id)?.iter().filter(|view| view.id != id) {
            if !reader.is_link() {
                hit.extend(is_hit(reader, subject).then(|| reader.clone()));
            } else if let Some(in_link) = subject.moved(&Subject::of_table(&id), &reader.subject()) {
                hit.extend(self.readers(&reader.id)?.iter().filter(|view| is_hit(view, &in_link)).cloned());
                links.push(reader.clone());
            }
        }
        Ok([links, hit])
    }

    /// The exposures, and the jobs that write no table, which read `subject` or one of the views that it has `reached`.
    pub fn consumers_of(&self, subject: &Subject, reached: &[ReachedView]) -> Result<Vec<ReachedConsumer>> {
        let traces = self.views.traces()?;
        let own = traces
            .inputs()
            .filter(|id| subject.table().map_or(Some(&id.database) == subject.database(), |own| own == **id));
        let tables = own.map(|id| (id, 0)).chain(reached.iter().map(|it| (&it.view.id, it.depth)));
        let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
        for (id, depth) in tables {
            for job in self.views.consumers(id)? {
                if (depth > 0 || job.edges.may_read(subject)) && seen.insert(job.edges.job.clone()) {
                    found.push(ReachedConsumer { job, reads: id.clone(), depth: depth + 1 });
                }
            }
        }
        Ok(found)
    }

    /// `first` and the views above them, without those in `seen`.
    pub fn with_views_above(
        &self,
        first: Vec<Arc<View>>,
        seen: BTreeSet<TableId>,
    ) -> Result<Vec<ReachedView>> {
        self.climb(first, seen, |_| Ok(false))
    }

    fn climb(
        &self,
        first: Vec<Arc<View>>,
        mut seen: BTreeSet<TableId>,
        is_last: impl Fn(&Arc<View>) -> Result<bool>,
    ) -> Result<Vec<ReachedView>> {
        let mut due =
            VecDeque::from_iter(first.into_iter().map(|view| ReachedView { view, through: None, depth: 1 }));
        let mut reached = Vec::new();
        while let Some(next) = due.pop_front() {
            if seen.insert(next.view.id.clone()) {
                let above = if is_last(&next.view)? { Arc::default() } else { self.readers(&next.view.id)? };
                for view in above.iter().cloned() {
                    due.push_back(ReachedView {
                        view,
                        through: Some(next.view.id.clone()),
                        depth: next.depth + 1,
                    });
                }
                reached.push(next);
            }
        }
        Ok(reached)
    }
}
