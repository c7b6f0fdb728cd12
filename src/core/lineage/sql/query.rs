//! The columns of a query: its CTEs, its `VALUES` and its set operations.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;
use sqlparser::ast::{Cte, OrderByExpr, OrderByKind, Query, SetExpr, SetOperator, SetQuantifier, Values};

use super::fields::Use;
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, name_of};
use super::spelling::implied_name;
use super::value::Column;
use crate::core::base::name::Name;
use crate::core::base::subject::Step;
use crate::core::base::words::count;
use crate::core::lineage::query_lineage::{Fault, Formula};

/// Each round carries a source one column further, and real queries settle in two or three.
const MOST_RECURSIVE_ROUNDS: usize = 32;

impl Resolver<'_> {
    pub fn query(&mut self, query: &Query, outer: &Scope) -> Columns {
        if !self.spend(1) {
            return Columns::unknown();
        }
        let ctes = query.with.as_ref().map_or(&[][..], |with| &with.cte_tables);
        let is_recursive = query.with.as_ref().is_some_and(|with| with.recursive);
        for cte in ctes {
            let columns = if is_recursive { self.recursive_cte(cte, outer) } else { self.cte(cte, outer) };
            self.define(cte, columns);
        }
        let order = match query.order_by.as_ref().map(|order| &order.kind) {
            Some(OrderByKind::Expressions(keys)) => keys.as_slice(),
            _ => &[],
        };
        let mut columns = self.body(&query.body, order, outer);
        if query.limit_clause.is_some() || query.fetch.is_some() {
            columns.conditions.insert(Formula::of((&query.limit_clause, &query.fetch)));
        }
        ctes.iter().for_each(|cte| self.forget(cte));
        columns
    }

    fn define(&mut self, cte: &Cte, columns: Rc<Columns>) {
        self.ctes.entry(name_of(&cte.alias.name)).or_default().push(columns);
    }

    fn forget(&mut self, cte: &Cte) {
        self.ctes.get_mut(&name_of(&cte.alias.name)).and_then(Vec::pop);
    }

    fn cte(&mut self, cte: &Cte, outer: &Scope) -> Rc<Columns> {
        let columns = self.query(&cte.query, outer);
        self.aliased(columns.into(), &cte.alias)
    }

    /// Starts from the first branch, and resolves the whole until the sources stay the same.
    fn recursive_cte(&mut self, cte: &Cte, outer: &Scope) -> Rc<Columns> {
        let mut query = &*cte.query;
        while let (None, SetExpr::Query(inner)) = (&query.with, &*query.body) {
            query = inner;
        }
        let first = match &*query.body {
            SetExpr::SetOperation { left, .. } if query.with.is_none() => {
                self.body(branches(left).0, &[], outer)
            }
            SetExpr::SetOperation { .. } => {
                self.unknown_columns("it has a WITH in a recursive CTE".to_owned())
            }
            _ => return self.cte(cte, outer),
        };
        let mut columns = self.aliased(first.into(), &cte.alias);
        let text = Formula::of(&cte.query);
        for _ in 0..MOST_RECURSIVE_ROUNDS {
            self.define(cte, columns.clone());
            let mut next = self.cte(cte, outer);
            // Each round would make the formulas longer, so the text stands for them.
            Rc::make_mut(&mut next).conditions = [text].into();
            for (place, value) in Rc::make_mut(&mut next).values_mut().enumerate() {
                value.formula = Formula::of((text, place));
            }
            self.forget(cte);
            if next == columns || self.is_exhausted() {
                return next;
            }
            columns = next;
        }
        self.explain(format!("the sources of the recursive `{}` do not settle", cte.alias.name.value));
        Rc::make_mut(&mut columns).mark_incomplete();
        columns
    }

    fn body(&mut self, body: &SetExpr, order: &[OrderByExpr], outer: &Scope) -> Columns {
        let columns = match body {
            SetExpr::Select(select) => return self.select(select, order, outer),
            SetExpr::Query(query) => self.query(query, outer),
            SetExpr::Values(values) => self.values(values, outer),
            SetExpr::SetOperation { .. } => self.set_operation(body, outer),
            SetExpr::Table(table) => {
                let name = table.schema_name.iter().chain(&table.table_name).map(name_of).collect();
                let sources = [self.relation(name)];
                self.star(&[], &outer.with(Layer::From(&sources)))
            }
            _ => self.unknown_columns("its SQL is no query".to_owned()),
        };
        // These keys may also name the columns of a parenthesised query's tables, which are out of reach here.
        for key in order {
            if let Some(Some(value)) = implied_name(&key.expr).and_then(|name| columns.get(&name)) {
                self.read_whole(value);
            }
        }
        columns
    }

    fn values(&mut self, values: &Values, outer: &Scope) -> Columns {
        let mut all: Option<Columns> = None;
        for row in &values.rows {
            let column = |(place, cell)| Column {
                name: (!self.is_trino()).then(|| Name::new(&format!("col{}", place + 1))),
                value: self.value(cell, outer),
            };
            let row: Columns = row.content.iter().enumerate().map(column).collect();
            match &mut all {
                None => all = Some(row),
                Some(all) => self.combine(all, row, SetOperator::Union),
            }
        }
        all.unwrap_or_default()
    }

    fn set_operation(&mut self, body: &SetExpr, outer: &Scope) -> Columns {
        let (first, others) = branches(body);
        let mut columns = self.body(first, &[], outer);
        // A branch that loses a column no longer fits the others, whether or not the column is used.
        self.mark_all(&columns, Use::Named);
        for (operator, quantifier, branch) in others {
            let mut other = self.body(branch, &[], outer);
            let compares_rows = operator != SetOperator::Union || quantifier != SetQuantifier::All;
            self.mark_all(&other, if compares_rows { Use::Whole } else { Use::Named });
            if compares_rows {
                self.mark_all(&columns, Use::Whole);
            }
            if !matches!(quantifier, SetQuantifier::All | SetQuantifier::Distinct | SetQuantifier::None) {
                other = self.unknown_columns("it has a union by name".to_owned());
            }
            self.combine(&mut columns, other, operator);
        }
        columns
    }

    fn combine(&mut self, columns: &mut Columns, mut other: Columns, operator: SetOperator) {
        if !self.spend(columns.list().len()) {
            return;
        }
        let are_listed = columns.is_listed() && other.is_listed();
        let fits = are_listed && columns.list().len() == other.list().len();
        if are_listed && !fits {
            let (own, others) = (count(columns.list().len(), "column"), other.list().len());
            self.refuse_number(
                &[columns, &other],
                format!("one branch of its {operator} gives {own}, and another {others}"),
            );
        }
        for (own, other) in columns.values_mut().zip(other.list()).filter(|_| fits) {
            own.sql_type = self.common_type("unites", &[own, &other.value]);
        }
        let both = Formula::of((operator, &columns.conditions, &other.conditions));
        if operator != SetOperator::Union {
            let compared = Vec::from_iter(other.list().iter().map(|it| it.value.formula));
            columns.conditions.insert(Formula::of((operator, compared, &other.conditions)));
        } else if columns.conditions != other.conditions {
            columns.conditions.retain(|condition| other.conditions.contains(condition));
            columns.conditions.insert(both);
        }
        if matches!(operator, SetOperator::Except | SetOperator::Minus) {
            return;
        }
        columns.starred.append(&mut other.starred);
        if fits {
            columns.parents.append(&mut other.parents);
            columns
                .values_mut()
                .zip(other.values_mut())
                .for_each(|(own, other)| own.merge(std::mem::take(other)));
        } else {
            columns.mark_incomplete();
        }
    }

    /// Notes that `sides` have the wrong number of columns. The other engines fix `*` when the view is created.
    pub fn refuse_number(&mut self, sides: &[&Columns], why: String) {
        let names = sides.iter().flat_map(|side| side.names()).counts();
        let mut fields = BTreeSet::new();
        if let [only] = sides {
            fields.extend(self.sources_of(&Vec::from_iter(only.list().iter().map(|column| &column.value))));
        }
        for parent in sides.iter().flat_map(|side| &side.parents) {
            fields.insert(self.fields.subject(*parent).clone());
            for (name, _) in names.iter().filter(|(_, count)| **count < sides.len()) {
                fields.insert(self.fields.subject_in(*parent, Step::Member(name.clone())));
            }
        }
        if self.is_trino() && self.spend(fields.len()) && !fields.is_empty() {
            self.fault(Fault::Refused { why, fields: Vec::from_iter(fields) });
        } else {
            self.explain(why);
        }
    }

    pub fn mark_all(&mut self, columns: &Columns, usage: Use) {
        for column in columns.list() {
            match usage {
                _ if self.is_exhausted() => return,
                Use::Whole => self.read_whole(&column.value),
                _ => self.fields.mark(column.value.fields.keys(), usage),
            }
        }
    }
}

/// The first branch of a set operation, and the others in order. A loop, since they nest to the left.
fn branches(mut body: &SetExpr) -> (&SetExpr, Vec<(SetOperator, SetQuantifier, &SetExpr)>) {
    let mut others = Vec::new();
    while let SetExpr::SetOperation { left, op, set_quantifier, right } = body {
        others.push((*op, *set_quantifier, &**right));
        body = left;
    }
    others.reverse();
    (body, others)
}
