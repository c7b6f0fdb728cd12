//! The columns of one `SELECT`, and what its other clauses read.

use sqlparser::ast::{
    Distinct, Expr, GroupByExpr, GroupByWithModifier, Ident, OrderByExpr, Select, SelectItem,
    SelectItemQualifiedWildcardKind,
};

use super::call::arguments_of;
use super::fields::Use;
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, Source, name_of, parts_of};
use super::spelling::{function_name, implied_name, ordinal_of, path_of};
use super::unnest::{TableCall, is_generator};
use super::value::{Column, Value};

impl Resolver<'_> {
    pub fn select(&mut self, select: &Select, order: &[OrderByExpr], outer: &Scope) -> Columns {
        let conditions_around = std::mem::take(&mut self.conditions);
        let mut sources = Vec::new();
        for joined in &select.from {
            self.join_all(joined, &mut sources, outer);
        }
        if !select.lateral_views.is_empty() {
            let unknown = self.unknown_columns("it has an unsupported kind of lateral view".to_owned());
            sources.push(Source::new(Vec::new(), unknown));
        }
        let windows = self.windows(&select.named_window, &outer.with(Layer::From(&sources)));
        let around = outer.with(Layer::Windows(&windows));
        let (mut columns, mut aliases) = (Columns::default(), Columns::default());
        for item in &select.projection {
            // Spark and Redshift let an item use the aliases before it.
            let with_aliases = around.with(Layer::Aliases(&aliases));
            let scope = if self.is_trino() { &around } else { &with_aliases }.with(Layer::From(&sources));
            let alias = self.item(item, &mut columns, &scope);
            if let (Some(alias), Some(column)) = (alias, columns.list().last()) {
                aliases.push(Some(name_of(alias)), column.value.clone());
            }
        }
        let with_aliases = around.with(Layer::Aliases(&aliases));
        let scope = with_aliases.with(Layer::From(&sources));
        if let Some(filter) = &select.selection {
            let own = around.with(Layer::From(&sources));
            self.read_condition("WHERE", filter, if self.is_trino() { &own } else { &scope });
        }
        self.read_clauses(select, order, &columns, &scope);
        columns.conditions = std::mem::replace(&mut self.conditions, conditions_around);
        columns
    }

    /// Resolves the clauses after `WHERE`.
    fn read_clauses(&mut self, select: &Select, order: &[OrderByExpr], columns: &Columns, scope: &Scope) {
        for condition in select.having.iter().chain(&select.qualify) {
            self.read_condition("HAVING", condition, scope);
        }
        let mut keys: Vec<&Expr> = Vec::new();
        if let GroupByExpr::Expressions(groups, modifiers) = &select.group_by {
            keys.extend(groups);
            for modifier in modifiers {
                if let GroupByWithModifier::GroupingSets(sets) = modifier {
                    keys.push(sets);
                }
            }
        }
        match &select.distinct {
            Some(Distinct::Distinct) => self.mark_all(columns, Use::Whole),
            Some(Distinct::On(distinct)) => keys.extend(distinct),
            _ => {}
        }
        if !keys.is_empty() {
            self.note_groups(columns);
        }
        for key in keys {
            self.read_key(key, columns, scope);
        }
        // An order looks at the select list first. A name that is there twice is the same in the tables.
        let sorted = order.iter().chain(&select.sort_by).map(|key| &key.expr);
        let mut sorted = sorted.chain(&select.cluster_by).chain(&select.distribute_by).peekable();
        if sorted.peek().is_some() {
            let is_single =
                |column: &&Column| column.name.as_ref().and_then(|name| columns.get(name)?).is_some();
            let listed: Columns = columns.list().iter().filter(is_single).cloned().collect();
            for key in sorted {
                let key = self.read_key(key, columns, &scope.with(Layer::Aliases(&listed)));
                self.require_order(&key);
            }
        }
    }

    fn read_key(&mut self, key: &Expr, columns: &Columns, scope: &Scope) -> Value {
        match ordinal_of(key).and_then(|ordinal| columns.list().get(ordinal.checked_sub(1)?)) {
            Some(column) if columns.is_listed() => {
                self.read_whole(&column.value);
                self.copy(&column.value)
            }
            _ => self.read(key, scope),
        }
    }

    /// Adds the columns of one item of a select list. Returns the name that it gives to a new value.
    fn item<'i>(&mut self, item: &'i SelectItem, columns: &mut Columns, scope: &Scope) -> Option<&'i Ident> {
        let (expr, aliases) = match item {
            SelectItem::UnnamedExpr(expr) => (expr, &[][..]),
            SelectItem::ExprWithAlias { expr, alias } => (expr, std::slice::from_ref(alias)),
            // What is left of `row.* AS (a, b)`.
            SelectItem::ExprWithAliases { expr, aliases } if self.is_trino() => {
                let members = match path_of(expr) {
                    Some(path) => self.star(&path, scope),
                    None => {
                        let row = self.value(expr, scope);
                        self.expanded(&row)
                    }
                };
                columns.append(
                    &self.renamed(&members, aliases.iter().map(name_of).collect()),
                    &Default::default(),
                );
                return None;
            }
            SelectItem::ExprWithAliases { expr, aliases } => (expr, aliases.as_slice()),
            SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..) => {
                columns.append(&self.wildcard(item, scope), &Default::default());
                return None;
            }
        };
        if let Some(generated) = self.generated(expr, aliases, scope) {
            columns.append(&generated, &Default::default());
            return None;
        }
        let implied = implied_name(expr);
        let alias = aliases.first().filter(|alias| implied != Some(name_of(alias)));
        columns.push(alias.map(name_of).or(implied), self.value(expr, scope));
        alias
    }

    fn wildcard(&mut self, item: &SelectItem, scope: &Scope) -> Columns {
        let SelectItem::QualifiedWildcard(qualifier, _) = item else { return self.star(&[], scope) };
        match qualifier {
            SelectItemQualifiedWildcardKind::ObjectName(name) => self.star(&parts_of(name), scope),
            SelectItemQualifiedWildcardKind::Expr(row) => {
                let row = self.value(row, scope);
                self.expanded(&row)
            }
        }
    }

    /// The columns of `explode(x) AS (k, v)` in a select list.
    fn generated(&mut self, expr: &Expr, aliases: &[Ident], scope: &Scope) -> Option<Columns> {
        let Expr::Function(function) = expr else { return None };
        let name = function_name(&function.name);
        if self.is_trino() || (aliases.len() < 2 && !is_generator(name.as_str())) {
            return None;
        }
        let width = Some(aliases.len()).filter(|width| *width > 0);
        let call = TableCall {
            function: name.as_str(),
            arguments: arguments_of(function),
            with_ordinality: false,
            width,
        };
        let columns = self.table_call(&call, scope);
        Some(if aliases.is_empty() {
            columns
        } else {
            self.renamed(&columns, aliases.iter().map(name_of).collect())
        })
    }
}
