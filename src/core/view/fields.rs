//! The list that `fields` prints.

use std::collections::HashSet;
use std::sync::Arc;

use compact_str::ToCompactString;
use rayon::prelude::*;

use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::{ObjectId, TableId, Text};
use crate::core::base::owner::Owner;
use crate::core::base::subject::Subject;
use crate::core::base::words::{grouped, joined};
use crate::core::catalog::{Catalog, Presence};
use crate::core::lineage::meaning::{Inherited, TableMeaning};
use crate::core::lineage::usage::{ReadSet, UsageLog, UsageWindow};
use crate::core::schema::field_guess::{FieldGuess, FieldKind, guess};

/// Which fields to list. A field must pass every filter that is set.
#[derive(Default)]
pub struct FieldFilter<'a> {
    pub inner_only: bool,
    /// It looks like one of these.
    pub likes: &'a [FieldKind],
    /// This level or a higher one.
    pub sensitivity: Option<&'a str>,
    pub unlabelled: bool,
    /// No recorded query or job has read it.
    pub unread: bool,
    pub owner: Option<&'a Owner>,
    /// This earlier catalog did not have it.
    pub new_since: Option<&'a Catalog>,
}

/// Kept small, since a large lake has millions.
pub struct FieldRow {
    /// The subject less its database and table.
    pub field: Text,
    pub hive_type: Text,
    pub governed: bool,
    pub defined: bool,
    /// Its table is under `exclude`, which quiets findings and hides no data.
    pub excluded: bool,
    /// How many recorded queries read it. `None` if no history is recorded.
    pub queries: Option<u32>,
    /// Shared with the row before where it is the same, as it mostly is.
    pub meaning: Arc<RowMeaning>,
    pub guesses: Box<[FieldGuess]>,
}

#[derive(Default, PartialEq)]
pub struct RowMeaning {
    pub owner: Option<Owner>,
    pub definition: Option<Inherited>,
    /// The sensitivity that is written on the field itself.
    pub declared: Option<Text>,
    pub sensitivity: Option<Inherited>,
}

struct TableFields {
    id: TableId,
    rows: Box<[FieldRow]>,
    /// Why fields of it may be missing from the list, or be in it wrongly.
    doubt: Option<String>,
}

pub struct FieldList {
    tables: Vec<TableFields>,
    /// What the counts of queries rest on.
    pub window: Option<UsageWindow>,
    /// Personal data was asked for, and no job is recorded that it could be followed through.
    pub follows_only_views: bool,
}

impl FieldList {
    /// Each with its subject.
    pub fn rows(&self) -> impl Iterator<Item = (String, &FieldRow)> + Clone {
        self.tables.iter().flat_map(|TableFields { id, rows, .. }| {
            rows.iter().map(move |row| (format!("{id}.{}", row.field), row))
        })
    }

    pub fn doubts(&self) -> impl Iterator<Item = (&TableId, &str)> + Clone {
        self.tables.iter().filter_map(|table| Some((&table.id, table.doubt.as_deref()?)))
    }

    pub fn count(&self, counts: impl Fn(&FieldRow) -> bool) -> usize {
        self.tables.iter().flat_map(|table| &table.rows).filter(|row| counts(row)).count()
    }
}

/// The catalog's columns and inner fields.
pub fn list_fields(inputs: &Inputs<'_>, filter: &FieldFilter<'_>) -> Result<FieldList> {
    let policy = inputs.model.policy();
    let rank = |level: &str| {
        let unknown = || {
            Error::new(format!("`{level}` is not a sensitivity"))
                .next(format!("the levels are {}", joined(&policy.sensitivities)))
        };
        policy.sensitivity_rank(level).ok_or_else(unknown)
    };
    let least = filter.sensitivity.map(rank).transpose()?;
    let selected = inputs.catalog.tables().filter(|(id, _)| inputs.scope.reaches_table(id));
    let usage = inputs.tables.usage(inputs.now, policy.max_lineage_age)?;
    if filter.unread && usage.is_none() {
        return Err(Error::new("no history of queries is recorded, so every field would seem unread")
            .next("record Athena's with `purport trace`"));
    }
    let read_by_jobs = if filter.unread { read_by_jobs(inputs)? } else { ReadSet::default() };
    let reads = Reads { usage: usage.as_deref(), by_jobs: &read_by_jobs };
    let of_table = |(id, content)| table_fields(inputs, filter, least, reads, id, content);
    let mut tables: Vec<_> = Vec::from_iter(selected).into_par_iter().map(of_table).collect::<Result<_>>()?;
    for id in inputs.model.index().ids().filter(|id| inputs.scope.reaches_table(id)) {
        let doubt = why_not_in_catalog(inputs, id)?;
        tables.extend(doubt.is_some().then(|| TableFields { id: id.clone(), rows: Box::default(), doubt }));
    }
    let follows_only_views = least.is_some() && !inputs.tables.traces()?.has_jobs(inputs.now);
    Ok(FieldList { tables, window: usage.map(|log| log.window.clone()), follows_only_views })
}

#[derive(Clone, Copy)]
struct Reads<'a> {
    usage: Option<&'a UsageLog>,
    /// Empty unless `unread` is asked for.
    by_jobs: &'a ReadSet,
}

/// What recorded jobs, exposures and `derived_from` read, also through views.
fn read_by_jobs(inputs: &Inputs<'_>) -> Result<ReadSet> {
    let (views, mut reads) = (inputs.views(), ReadSet::default());
    for node in views.all_built()? {
        views.add_reads(&node.lineage, &node.opaque, &mut reads)?;
    }
    for id in views.traces()?.inputs() {
        for job in views.consumers(id)? {
            views.add_reads(&job.edges.lineage(), &job.edges.opaque, &mut reads)?;
        }
    }
    Ok(reads)
}

/// For a type whose labels reach no field of the catalog, although its table may exist.
fn why_not_in_catalog(inputs: &Inputs<'_>, id: &TableId) -> Result<Option<String>> {
    let presence = inputs.catalog.presence(id);
    if matches!(presence, Presence::Present(_)) {
        return Ok(None);
    }
    let former = inputs
        .model
        .read(id)?
        .and_then(|it| it.dataset.former_ids().find(|old| inputs.catalog.content(old).is_some()));
    Ok(match former {
        Some(old) => Some(format!("the catalog still calls it {old}, where its labels do not apply")),
        None => (presence == Presence::Unseen).then(|| "no snapshot has seen it".to_owned()),
    })
}

fn table_fields(
    inputs: &Inputs<'_>,
    filter: &FieldFilter<'_>,
    least: Option<usize>,
    reads: Reads<'_>,
    id: TableId,
    content: ObjectId,
) -> Result<TableFields> {
    let policy = inputs.model.policy();
    let (earlier, mut doubt) = (filter.new_since.map(|then| then.presence(&id)), None);
    if earlier == Some(Presence::Present(content)) {
        return Ok(TableFields { id, rows: Box::default(), doubt });
    }
    if filter.unread {
        let unresolved = reads.usage.map_or(0, |log| log.unresolved_queries(&id));
        if unresolved > 0 {
            doubt = Some(format!(
                "{} of the queries that name it could not be resolved, and may read any field",
                grouped(unresolved)
            ));
        } else if reads.by_jobs.opaque.contains(&id) {
            doubt = Some("a job or an exposure reads it, and which fields is not recorded".to_owned());
        }
        if doubt.is_some() {
            return Ok(TableFields { id, rows: Box::default(), doubt });
        }
    }
    let earlier_table =
        earlier.map(|presence| presence.read(&id, inputs.tables, &policy.parameters)).transpose()?.flatten();
    let old: HashSet<_> = earlier_table.iter().flat_map(|table| table.dataset.subjects()).collect();
    let (table, governed) = (inputs.tables.read(&id, content, &policy.parameters)?, inputs.model.read(&id)?);
    let governed = governed.as_ref().map(|governed| &governed.dataset);
    let view = inputs.views().of_table(&table)?.map(|view| inputs.views().state(view, None)).transpose()?;
    let built = inputs.views().built(&id)?;
    let meaning = match (&view, &built) {
        (Some(state), _) => state.meaning.clone(),
        (None, Some(_)) => inputs.views().meaning(&id)?,
        (None, None) => Arc::new(TableMeaning::written(&id, governed, Some(&table.dataset), policy)),
    };
    let counterparts = governed.map(|governed| governed.counterparts(&table.dataset)).unwrap_or_default();
    let excluded = inputs.model.excludes(&id);
    // A new field has had no time to get its label, so one that looks personal is listed too.
    let asks_for_new_personal_data =
        filter.new_since.is_some() && least <= policy.sensitivity_rank(&policy.personal_from);
    let spelling = |meaning: &RowMeaning| meaning.owner.as_ref().map(|it| (Text::new(it), it.is_default));
    let mut rows: Vec<FieldRow> = Vec::new();
    for (place, (column, whole)) in table.columns().enumerate() {
        let (element, Some(whole)) = (counterparts.get(place).copied().flatten(), whole) else { continue };
        let own = (!filter.inner_only).then(|| (Vec::new(), whole));
        for (path, hive_type) in own.into_iter().chain(whole.inner_fields()) {
            let subject = Subject::of_field(&id, &column.name, &path);
            let mut guesses: Box<[_]> =
                filter.likes.iter().filter_map(|like| guess(*like, &subject, hive_type)).collect();
            let owner = policy.owner_of(governed, &subject);
            let mut has_level = least.is_none() || meaning.rank_of(&subject) >= least;
            if !has_level
                && asks_for_new_personal_data
                && meaning.may_be_unlabelled_personal(&subject)
                && let Some(personal) = guess(FieldKind::Personal, &subject, hive_type)
            {
                has_level = true;
                if filter.likes.is_empty() {
                    guesses = Box::new([personal]);
                }
            }
            let queries = reads.usage.map(|log| log.queries(&subject) as u32);
            let is_wanted = inputs.scope.covers(&subject)
                && (filter.likes.is_empty() || !guesses.is_empty())
                && has_level
                && !(filter.unlabelled && meaning.is_labelled(&subject))
                && filter.owner.is_none_or(|wanted| owner == Some(wanted))
                && !(filter.unread && (queries != Some(0) || reads.by_jobs.has_field(&subject)))
                && !old.contains(&subject);
            if !is_wanted {
                continue;
            }
            let claims = element.and_then(|element| element.meaning_at(&path));
            let row_meaning = RowMeaning {
                owner: owner.cloned(),
                definition: meaning.definition(&subject).cloned(),
                declared: claims.and_then(|claims| claims.sensitivity.clone()),
                sensitivity: meaning.sensitivity(&subject).cloned(),
            };
            let shared = rows
                .last()
                .map(|row| &row.meaning)
                .filter(|last| ***last == row_meaning && spelling(last) == spelling(&row_meaning))
                .cloned();
            let spelled = column.hive_type.as_deref().filter(|_| path.is_empty()).map(Text::from);
            rows.push(FieldRow {
                field: subject.field().to_compact_string(),
                hive_type: spelled.unwrap_or_else(|| hive_type.to_compact_string()),
                governed: element.is_some_and(|element| path.is_empty() || element.lists(&path)),
                defined: claims.is_some_and(|claims| claims.definition.is_some())
                    || meaning.is_defined_by_default(&subject),
                excluded,
                queries,
                meaning: shared.unwrap_or_else(|| Arc::new(row_meaning)),
                guesses,
            });
        }
    }
    let was_unknown = earlier == Some(Presence::Unseen)
        || earlier_table.is_some_and(|table| table.dataset.elements.is_none());
    if let Some(why) = table.facts.unknown_schema {
        doubt = Some(format!("its fields are unknown: {why}"));
    } else if let Some(state) = view.filter(|state| state.meaning.is_incomplete) {
        let why =
            state.why_unresolved().unwrap_or_else(|| "a view below it is not fully resolved".to_owned());
        doubt = Some(format!("it may inherit a sensitivity that is not shown: {why}"));
    } else if built.is_some() && meaning.is_incomplete && !filter.unread {
        doubt = Some(
            "it may inherit a sensitivity that is not shown: not all of its columns' sources are recorded"
                .to_owned(),
        );
    } else if was_unknown && !rows.is_empty() {
        doubt = Some("no snapshot had shown its fields by then, so they count as new".to_owned());
    }
    Ok(TableFields { id, rows: rows.into(), doubt })
}
