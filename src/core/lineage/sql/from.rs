//! The relations of a `FROM` clause, and their joins.

use std::rc::Rc;

use sqlparser::ast::{
    FunctionArg, JoinConstraint, JoinOperator, ObjectName, TableAlias, TableFactor, TableWithJoins,
};

use super::fields::Use;
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, Source, name_of, parts_of, spelled};
use super::spelling::function_name;
use super::unnest::TableCall;
use super::value::Value;
use crate::core::base::name::Name;
use crate::core::base::words::count;
use crate::core::lineage::query_lineage::Formula;
use crate::core::sql::Dialect;

/// Whose values a column of `USING` shows.
#[derive(Clone, Copy, PartialEq)]
enum Keys {
    Left,
    Right,
    Both,
}

/// The relations of a join that has just been read start at these places among a query's.
#[derive(Clone, Copy)]
struct Sides {
    left: usize,
    right: usize,
}

impl Resolver<'_> {
    /// Adds the relations of `joined` to `sources`. Those that are there already are visible to `LATERAL`.
    pub fn join_all(&mut self, joined: &TableWithJoins, sources: &mut Vec<Source>, outer: &Scope) {
        let left = sources.len();
        self.factor(&joined.relation, sources, outer);
        for join in &joined.joins {
            let sides = Sides { left, right: sources.len() };
            self.factor(&join.relation, sources, outer);
            self.join(&join.join_operator, sides, sources, outer);
        }
    }

    fn join(&mut self, operator: &JoinOperator, sides: Sides, sources: &mut Vec<Source>, outer: &Scope) {
        use JoinOperator as Join;
        let (constraint, keys, keeps_right) = match operator {
            Join::Join(on) | Join::Inner(on) | Join::CrossJoin(on) | Join::FullOuter(on) => {
                (on, Keys::Both, true)
            }
            Join::Left(on) | Join::LeftOuter(on) => (on, Keys::Left, true),
            Join::Right(on) | Join::RightOuter(on) => (on, Keys::Right, true),
            Join::Semi(on) | Join::LeftSemi(on) | Join::Anti(on) | Join::LeftAnti(on) => {
                (on, Keys::Left, false)
            }
            _ => {
                let unknown = self.unknown_columns("it has an unsupported kind of join".to_owned());
                return sources.push(Source::new(Vec::new(), unknown));
            }
        };
        let clause = match (operator, keys) {
            (Join::FullOuter(_), _) => "FULL JOIN",
            (Join::Anti(_) | Join::LeftAnti(_), _) => "ANTI JOIN",
            (_, Keys::Left) if keeps_right => "LEFT JOIN",
            (_, Keys::Right) => "RIGHT JOIN",
            _ => "JOIN",
        };
        let right_count = sources.len() - sides.right;
        match constraint {
            JoinConstraint::None => {}
            JoinConstraint::On(condition) => {
                // Some engines let the condition see the relations before a comma too.
                let (before, own) = sources.split_at(sides.left);
                self.read_condition(
                    clause,
                    condition,
                    &outer.with(Layer::From(before)).with(Layer::From(own)),
                );
            }
            JoinConstraint::Using(names) | JoinConstraint::UsingAlias(names, _) => {
                let names = names.iter().filter_map(|name| parts_of(name).pop()).collect();
                self.join_using(names, (clause, keys), sides, sources);
            }
            JoinConstraint::Natural => {
                let [left, right] = [&sources[sides.left..sides.right], &sources[sides.right..]]
                    .map(|side| self.star(&[], &Scope::EMPTY.with(Layer::From(side))));
                if !left.is_listed() || !right.is_listed() {
                    self.explain("the columns of its natural join are unknown".to_owned());
                }
                let shared = left.names().into_iter().filter(|name| right.get(name).is_some());
                self.join_using(shared.collect(), (clause, keys), sides, sources);
            }
        }
        if !keeps_right {
            sources.truncate(sources.len() - right_count);
        }
    }

    /// Puts one column for each of `names` before both sides, where `*` shows it.
    fn join_using(
        &mut self,
        names: Vec<Name>,
        (clause, keys): (&str, Keys),
        sides: Sides,
        sources: &mut Vec<Source>,
    ) {
        let mut merged = Columns::default();
        for name in names {
            let [left, right] = [&sources[sides.left..sides.right], &sources[sides.right..]].map(|side| {
                let scope = Scope::EMPTY.with(Layer::From(side));
                let search = self.search(&[], &name, &scope);
                let value = self.value_found(search, std::slice::from_ref(&name));
                self.read_whole(&value);
                value
            });
            if self.is_exhausted() {
                return;
            }
            self.note_equation(&left, &right);
            [&left, &right].into_iter().for_each(|side| self.note_condition(side));
            let sql_type = self.common_type("compares", &[&left, &right]);
            self.conditions.insert(Formula::of((clause, left.formula, right.formula)));
            for source in &mut sources[sides.left..] {
                source.joined.insert(name.clone());
            }
            let value = match keys {
                Keys::Left => left,
                Keys::Right => right,
                Keys::Both => Value::any_of([left, right]),
            };
            merged.push(Some(name), value.typed(sql_type));
        }
        sources.insert(sides.left, Source::new(Vec::new(), merged));
    }

    fn factor(&mut self, factor: &TableFactor, sources: &mut Vec<Source>, outer: &Scope) {
        let lateral = outer.with(Layer::From(sources));
        let nameless = |columns: Columns| Source::new(Vec::new(), columns);
        let (source, alias) = match factor {
            TableFactor::Table { name, alias, args: None, .. } => (self.named(name, sources), alias),
            TableFactor::Table { name, alias, args: Some(arguments), with_ordinality, .. } => {
                (nameless(self.function(name, &arguments.args, *with_ordinality, alias, &lateral)), alias)
            }
            TableFactor::Function { name, args, with_ordinality, alias, .. } => {
                (nameless(self.function(name, args, *with_ordinality, alias, &lateral)), alias)
            }
            TableFactor::Derived { lateral: is_lateral, subquery, alias, .. } => {
                (nameless(self.query(subquery, if *is_lateral { &lateral } else { outer })), alias)
            }
            TableFactor::NestedJoin { table_with_joins, alias } => {
                let start = sources.len();
                self.join_all(table_with_joins, sources, outer);
                if alias.is_none() {
                    return;
                }
                let inner = sources.split_off(start);
                (nameless(self.star(&[], &Scope::EMPTY.with(Layer::From(&inner)))), alias)
            }
            _ => return self.unsupported(factor, sources, outer),
        };
        if self.spend(source.columns.conditions.len()) {
            self.conditions.extend(&source.columns.conditions);
        }
        sources.push(match alias {
            None => source,
            Some(alias) => Source::new(vec![name_of(&alias.name)], self.aliased(source.columns, alias)),
        });
    }

    fn named(&mut self, name: &ObjectName, sources: &[Source]) -> Source {
        self.note_name(name);
        let parts = parts_of(name);
        // Redshift unnests with `FROM orders o, o.lines l`.
        let starts_with_relation = |first| sources.iter().any(|source| source.name.last() == Some(first));
        if self.view.dialect == Dialect::Other
            && matches!(&*parts, [first, _, ..] if starts_with_relation(first))
        {
            let unknown = self.unknown_columns(format!("`{}` may be a table or a column", spelled(&parts)));
            return Source::new(parts, unknown);
        }
        self.relation(parts)
    }

    fn function(
        &mut self,
        name: &ObjectName,
        arguments: &[FunctionArg],
        with_ordinality: bool,
        alias: &Option<TableAlias>,
        scope: &Scope,
    ) -> Columns {
        let width = alias.as_ref().map(|alias| alias.columns.len()).filter(|width| *width > 0);
        let function = function_name(name);
        self.table_call(&TableCall { function: function.as_str(), arguments, with_ordinality, width }, scope)
    }

    /// The relation's columns are unknown, but the table that it is made from is still read.
    fn unsupported(&mut self, factor: &TableFactor, sources: &mut Vec<Source>, outer: &Scope) {
        let mut innermost = None;
        while let TableFactor::Pivot { table, .. }
        | TableFactor::Unpivot { table, .. }
        | TableFactor::MatchRecognize { table, .. } = innermost.unwrap_or(factor)
        {
            innermost = Some(table);
        }
        if let Some(table) = innermost {
            self.factor(table, &mut Vec::new(), outer);
        }
        let (what, alias) = match factor {
            TableFactor::Pivot { alias, .. } => ("PIVOT", alias),
            TableFactor::Unpivot { alias, .. } => ("UNPIVOT", alias),
            TableFactor::MatchRecognize { alias, .. } => ("MATCH_RECOGNIZE", alias),
            TableFactor::TableFunction { alias, .. } | TableFactor::JsonTable { alias, .. } => {
                ("a table function", alias)
            }
            _ => ("an unsupported kind of relation", &None),
        };
        let name = alias.iter().map(|alias| name_of(&alias.name)).collect();
        sources.push(Source::new(name, self.unknown_columns(format!("it uses {what}"))));
    }

    /// `columns` under the names that `alias` lists, if it lists any.
    pub fn aliased(&mut self, columns: Rc<Columns>, alias: &TableAlias) -> Rc<Columns> {
        if alias.columns.is_empty() {
            return columns;
        }
        self.renamed(&columns, alias.columns.iter().map(|column| name_of(&column.name)).collect()).into()
    }

    pub fn renamed(&mut self, columns: &Columns, names: Vec<Name>) -> Columns {
        let fits = columns.is_listed() && columns.list().len() == names.len();
        if columns.is_listed() && !fits {
            let why = format!(
                "it gives {} to {}",
                count(names.len(), "name"),
                count(columns.list().len(), "column")
            );
            self.refuse_number(&[columns], why);
        }
        let mut renamed = Columns::default();
        renamed.starred.clone_from(&columns.starred);
        renamed.conditions.clone_from(&columns.conditions);
        for (place, name) in names.into_iter().enumerate() {
            let value = if fits { self.copy(&columns.list()[place].value) } else { Value::unknown() };
            // Without any one of the columns, the names would not fit.
            self.fields.mark(value.fields.keys(), Use::Named);
            renamed.push(Some(name), value);
        }
        renamed
    }
}
