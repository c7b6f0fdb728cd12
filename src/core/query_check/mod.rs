//! Holds a query against the catalog and the model, without running it.

mod claims;
mod doubts;
mod failures;
mod problem;

use std::collections::{BTreeSet, HashSet};

pub use self::problem::{Problem, ProblemKind};
use crate::core::audit::inputs::Inputs;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Name;
use crate::core::base::subject::Subject;
use crate::core::base::words::{grouped, joined};
use crate::core::model::source::Label;
use crate::core::schema::view_query::ViewQuery;
use crate::core::sql::limits::MOST_BYTES;
use crate::core::sql::{Position, statements_of};
use crate::core::trace::past::{MadeTables, Past};

#[derive(Default)]
pub struct QueryCheck {
    /// The fields that it reads itself, and the tables of which it reads none.
    pub reads: BTreeSet<Subject>,
    /// The worst first.
    pub problems: Vec<Problem>,
}

impl QueryCheck {
    pub fn fails(&self) -> bool {
        self.problems.iter().any(|problem| problem.kind == ProblemKind::Fails)
    }
}

/// `sql` has Glue's names, as they are in `source`. `database` is that of a table that is named without one.
pub fn check_sql(
    inputs: &Inputs<'_>,
    sql: &str,
    database: Option<&Name>,
    source: Option<&Label>,
) -> Result<QueryCheck> {
    if sql.len() > MOST_BYTES {
        return Err(Error::new(format!("the SQL is longer than the limit of {} bytes", grouped(MOST_BYTES)))
            .next("check one query at a time"));
    }
    let catalog_at = |_| Ok(inputs.catalog.clone());
    let past = Past::new(inputs.model, inputs.tables, vec![inputs.now], &catalog_at);
    let (then, mut check, mut changed) = (past.newest()?, QueryCheck::default(), HashSet::new());
    let statements = match statements_of(sql) {
        Ok(statements) if statements.is_empty() => {
            return Err(Error::new("there is no query to check").next("give one in Athena's SQL"));
        }
        Ok(statements) => statements,
        Err(why) => {
            return Ok(QueryCheck {
                problems: vec![ProblemKind::Unknown.at(Position::default(), None, why)],
                ..check
            });
        }
    };
    for statement in statements {
        let resolve = |sql: &str| -> Result<_> {
            let query = ViewQuery {
                sql: Some(sql.into()),
                default_database: database.cloned(),
                wants_notes: true,
                ..ViewQuery::default()
            };
            let mut lineage = then.resolve(&query, source, &MadeTables::new())?;
            // No snapshot shows what an earlier statement has made of a table.
            let unknown = lineage.tables.iter().filter(|id| changed.contains(&id.table));
            let unknown = MadeTables::from_iter(unknown.map(|id| (id.clone(), Default::default())));
            if !unknown.is_empty() {
                lineage = then.resolve(&query, source, &unknown)?;
            }
            Ok((lineage.notes.take().unwrap_or_default(), lineage))
        };
        let Some(sql) = &statement.query else {
            let why = "this statement holds no query, and was not checked";
            check.problems.push(ProblemKind::Unknown.at(statement.start, None, why));
            changed.extend(statement.changed_table);
            continue;
        };
        let (views, (notes, lineage)) = (inputs.views(), resolve(sql)?);
        if let Some(written) = &statement.written {
            let (notes, target) = resolve(&written.query)?;
            let found = failures::failures(views, &written.query, &target, &notes)?.into_iter();
            let found = found.map(|it| Problem { place: written.place_of(it.place), ..it });
            check.problems.extend(
                found.map(|it| Problem { message: it.message.replacen("it reads", "it writes", 1), ..it }),
            );
            let uneven = failures::uneven_insert(&lineage, &target).filter(|_| written.is_insert);
            check.problems.extend(uneven.map(|why| ProblemKind::Fails.at(statement.start, None, why)));
        }
        let found = [
            failures::failures(views, sql, &lineage, &notes)?,
            claims::wrong_values(views, &notes)?,
            claims::wrong_joins(views, &notes)?,
            claims::full_scans(views, &notes)?,
            claims::personal_data(views, &lineage, &notes)?,
            doubts::doubts(inputs, &lineage, &notes)?,
        ];
        let in_script = |it: Problem| Problem { place: statement.place_of(it.place), ..it };
        check.problems.extend(found.into_iter().flatten().map(in_script));
        changed.extend(statement.changed_table);
        let with_fields = BTreeSet::from_iter(lineage.reads.iter().filter_map(Subject::table));
        check
            .reads
            .extend(lineage.tables.difference(&with_fields).map(Subject::of_table).chain(lineage.reads));
    }
    if let Some(name) = past.guessed_names().first() {
        let labels = inputs
            .catalog
            .databases
            .iter()
            .filter(|(own, it)| it.name_in_glue(own) == *name)
            .filter_map(|(_, it)| it.origin.source.as_ref());
        return Err(Error::new(format!("the database {name} may be that of any of {}", joined(labels)))
            .next("say where the query will run, with --source LABEL"));
    }
    check.problems.sort_by_key(|problem| (problem.kind as u8, problem.place));
    check.problems.dedup();
    Ok(check)
}
