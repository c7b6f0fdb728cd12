//! The value of an expression.

use sqlparser::ast;
use sqlparser::ast::{AccessExpr, BinaryOperator, Expr, InTarget, Query, Subscript};

use super::fields::Use;
use super::functions::{derivation_of, only_encodes};
use super::names::is_bare_function;
use super::resolver::Resolver;
use super::scope::{Scope, name_of, parts_of};
use super::spelling::{bare, function_name, ordinal_of, path_of};
use super::sql_type::SqlType;
use super::typing::literal_type;
use super::value::{Built, Column, Value};
use crate::core::lineage::query_lineage::{Derivation, Formula};

impl Resolver<'_> {
    /// Resolves an expression that is no column's source, such as the key of a group.
    pub fn read(&mut self, expr: &Expr, scope: &Scope) -> Value {
        let value = self.value(expr, scope);
        self.read_whole(&value);
        value
    }

    /// Resolves the condition of `clause`, such as "WHERE". Each of its parts keeps rows out by itself.
    pub fn read_condition(&mut self, clause: &str, condition: &Expr, scope: &Scope) {
        let mut parts = vec![condition];
        while let Some(part) = parts.pop() {
            if let Expr::BinaryOp { left, op: BinaryOperator::And, right } = bare(part) {
                parts.extend([&**right, left]);
                continue;
            }
            let value = self.read(part, scope);
            self.require_boolean(clause, &value);
            self.note_condition(&value);
            self.conditions.insert(Formula::of((clause, value.formula)));
        }
    }

    pub fn value(&mut self, expr: &Expr, scope: &Scope) -> Value {
        if !self.spend(1) {
            return Value::unknown();
        }
        let (expr, start) = (bare(expr), self.operands.len());
        self.note_place(expr);
        let mut value =
            if is_operation(expr) { self.operation(expr, scope) } else { self.shaped(expr, scope) };
        value.formula = match (expr, &self.operands[start..]) {
            (Expr::Identifier(_) | Expr::CompoundIdentifier(_), _) => value.formula,
            (Expr::Function(function), [operand]) if only_encodes(function_name(&function.name).as_str()) => {
                *operand
            }
            (_, operands) => Formula::of((own_formula(expr), operands)),
        };
        self.note_fields(&value);
        self.operands.truncate(start);
        self.operands.push(value.formula);
        self.spend(value.size());
        self.fields.mark(value.inputs.keys(), Use::Whole);
        value
    }

    /// The value of an expression that is no plain operator, and so may keep or build a shape.
    fn shaped(&mut self, expr: &Expr, scope: &Scope) -> Value {
        match expr {
            Expr::Value(literal) => Value::constant(literal_type(&literal.value)),
            Expr::Prefixed { prefix, .. } => {
                let sql_type = SqlType::named(&prefix.value);
                Value::constant(if sql_type.is_unbounded_text() { SqlType::Text(None) } else { sql_type })
            }
            Expr::Identifier(word) if word.quote_style.is_none() && is_bare_function(&word.value) => {
                let word = word.value.to_ascii_lowercase();
                let sql_type =
                    SqlType::named(word.trim_start_matches("current_").trim_start_matches("local"));
                Value { formula: Formula::of(word), ..Value::constant(sql_type) }
            }
            Expr::Identifier(_) | Expr::CompoundIdentifier(_) => {
                self.path(&path_of(expr).unwrap_or_default(), scope)
            }
            Expr::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain, scope),
            Expr::Function(function) => self.call(function, scope),
            Expr::Subquery(query) => self.subquery_value(query, scope),
            Expr::Exists { subquery, .. } => {
                self.query(subquery, scope);
                Value { has_unknown_type: true, ..Value::constant(SqlType::Boolean) }
            }
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref(), scope)
            }
            Expr::Cast { expr, data_type, .. } => {
                let value = self.value(expr, scope);
                let sql_type = self.cast_type(&value, SqlType::of_cast(data_type));
                self.cast(&value, data_type, 0).typed(sql_type)
            }
            Expr::Array(array) => {
                let items = Vec::from_iter(array.elem.iter().map(|item| self.value(item, scope)));
                self.common_type("combines", &Vec::from_iter(&items));
                Value::array_of(Value::any_of(items))
            }
            Expr::Tuple(members) => self.row(members, scope),
            Expr::TypedString(_) => Value::default(),
            _ => self.unknown_value("it has an unsupported kind of expression".to_owned()),
        }
    }

    fn row(&mut self, members: &[Expr], scope: &Scope) -> Value {
        let column = |member| Column { name: None, value: self.value(member, scope) };
        Value::built(Built::Row(members.iter().map(column).collect()))
    }

    fn case(
        &mut self,
        operand: Option<&Expr>,
        branches: &[ast::CaseWhen],
        otherwise: Option<&Expr>,
        scope: &Scope,
    ) -> Value {
        let conditions = operand.into_iter().chain(branches.iter().map(|branch| &branch.condition));
        let conditions = Vec::from_iter(conditions.map(|condition| self.value(condition, scope)));
        let results = branches.iter().map(|branch| &branch.result).chain(otherwise);
        let results = Vec::from_iter(results.map(|result| self.value(result, scope)));
        if let Some(tested) = conditions.first().filter(|_| operand.is_some()) {
            branches.iter().for_each(|branch| self.note_literal(tested, &branch.condition));
            self.common_type("compares", &Vec::from_iter(&conditions));
        } else {
            conditions.iter().for_each(|condition| self.require_boolean("CASE", condition));
        }
        let sql_type = self.common_type("combines", &Vec::from_iter(&results));
        let mut value = Value::any_of(results).after(Derivation::Transform).typed(sql_type);
        conditions.iter().for_each(|condition| value.depend_on(condition, Derivation::Transform));
        value
    }

    fn access(&mut self, root: &Expr, chain: &[AccessExpr], scope: &Scope) -> Value {
        // The names before the first subscript may start with a table's.
        let mut path = path_of(root).unwrap_or_default();
        let mut rest = chain;
        while let (false, [AccessExpr::Dot(Expr::Identifier(name)), after @ ..]) = (path.is_empty(), rest) {
            path.push(name_of(name));
            rest = after;
        }
        let mut value = if path.is_empty() { self.value(root, scope) } else { self.path(&path, scope) };
        for access in rest {
            value = match access {
                AccessExpr::Dot(Expr::Identifier(name)) => {
                    path.push(name_of(name));
                    self.member(&value, &path)
                }
                AccessExpr::Subscript(Subscript::Index { index }) => {
                    let position = self.value(index, scope);
                    self.element(&value, &position, ordinal_of(index))
                }
                _ => self.unknown_value("it has a slice or a qualified function".to_owned()),
            };
        }
        self.operands.push(value.formula);
        value
    }

    /// The one column of a subquery, or all of them for `(a, b) IN (…)`.
    fn subquery_value(&mut self, query: &Query, scope: &Scope) -> Value {
        let columns = self.query(query, scope);
        self.conditions.extend(&columns.conditions);
        let mut value = match columns.list() {
            [only] => only.value.clone(),
            several => {
                let row = Value::built(Built::Row(several.to_vec()));
                row.computed(Derivation::Transform).typed(row.sql_type)
            }
        };
        if !columns.is_listed() {
            value.merge(Value::unknown());
        }
        value
    }

    /// A value that is computed from all its operands. A loop, since `a + b + …` nests as deep as it is long.
    fn operation(&mut self, root: &Expr, scope: &Scope) -> Value {
        // Each with its number of operands, once those are being resolved.
        let mut pending: Vec<(&Expr, Option<usize>)> = vec![(root, None)];
        let mut values = Vec::new();
        while let Some((expr, count)) = pending.pop() {
            let Some(count) = count else {
                match operands(expr) {
                    Some(operands) => {
                        pending.push((expr, Some(operands.len())));
                        pending.extend(operands.into_iter().rev().map(|operand| (bare(operand), None)));
                    }
                    None => values.push(self.value(expr, scope)),
                }
                continue;
            };
            let mut given = values.split_off(values.len() - count);
            if let Expr::In { target: InTarget::Subquery(query), .. } = expr {
                given.push(self.subquery_value(query, scope));
            }
            self.note_operation(expr, &given);
            let sql_type = self.operation_type(expr, &Vec::from_iter(&given));
            let step = match expr {
                Expr::IsNull(_) | Expr::IsNotNull(_) => Derivation::Count,
                Expr::BinaryOp { op: BinaryOperator::StringConcat, .. } => Derivation::Restate,
                _ => Derivation::Transform,
            };
            let mut value = Value { has_unknown_type: true, ..Value::constant(sql_type) };
            given.iter().for_each(|operand| value.depend_on(operand, step));
            self.operands.push(own_formula(expr));
            values.push(value);
        }
        values.pop().unwrap_or_default()
    }
}

fn is_operation(expr: &Expr) -> bool {
    operands(expr).is_some()
}

/// What an expression adds to the formulas of its operands.
fn own_formula(expr: &Expr) -> Formula {
    let detail = match expr {
        Expr::Value(literal) => Formula::of(&literal.value),
        Expr::Prefixed { value, .. } => own_formula(value),
        // One hash hides as much as another.
        Expr::Function(function)
            if derivation_of(function_name(&function.name).as_str()) == Derivation::Hash =>
        {
            Formula::default()
        }
        Expr::Function(function) => Formula::of(parts_of(&function.name)),
        Expr::Cast { data_type, .. } => Formula::of(data_type),
        Expr::BinaryOp { op, .. }
        | Expr::AnyOp { compare_op: op, .. }
        | Expr::AllOp { compare_op: op, .. } => Formula::of(op),
        Expr::UnaryOp { op, .. } => Formula::of(op),
        Expr::In { negated, .. }
        | Expr::Between { negated, .. }
        | Expr::Like { negated, .. }
        | Expr::Exists { negated, .. } => Formula::of(negated),
        Expr::Extract { field, .. } => Formula::of(field),
        Expr::Interval(interval) => Formula::of(&interval.leading_field),
        _ => Formula::default(),
    };
    Formula::of((std::mem::discriminant(expr), detail))
}

/// Returns `None` for what is no plain operator.
fn operands(expr: &Expr) -> Option<Vec<&Expr>> {
    Some(match expr {
        Expr::IsFalse(expr)
        | Expr::IsNotFalse(expr)
        | Expr::IsTrue(expr)
        | Expr::IsNotTrue(expr)
        | Expr::IsUnknown(expr)
        | Expr::IsNotUnknown(expr)
        | Expr::IsNull(expr)
        | Expr::IsNotNull(expr)
        | Expr::In { expr, target: InTarget::Subquery(_), .. }
        | Expr::IsJson { expr, .. }
        | Expr::UnaryOp { expr, .. }
        | Expr::Extract { expr, .. }
        | Expr::Collate { expr, .. }
        | Expr::Interval(ast::Interval { value: expr, .. }) => vec![expr],
        Expr::BinaryOp { left, right, .. }
        | Expr::IsDistinctFrom(left, right)
        | Expr::IsNotDistinctFrom(left, right)
        | Expr::AnyOp { left, right, .. }
        | Expr::AllOp { left, right, .. }
        | Expr::AtTimeZone { timestamp: left, time_zone: right }
        | Expr::Position { expr: left, r#in: right }
        | Expr::RLike { expr: left, pattern: right, .. } => vec![left, right],
        Expr::Between { expr, low, high, .. } => vec![expr, low, high],
        Expr::Like { expr, pattern, escape_char, .. }
        | Expr::ILike { expr, pattern, escape_char, .. }
        | Expr::SimilarTo { expr, pattern, escape_char, .. } => {
            [&**expr, pattern].into_iter().chain(escape_char.as_deref()).collect()
        }
        Expr::Substring { expr, substring_from, substring_for, .. } => {
            [&**expr].into_iter().chain(substring_from.as_deref()).chain(substring_for.as_deref()).collect()
        }
        Expr::Overlay { expr, overlay_what, overlay_from, overlay_for } => {
            [&**expr, overlay_what, overlay_from].into_iter().chain(overlay_for.as_deref()).collect()
        }
        Expr::In { expr, target: InTarget::List(list), .. } => [&**expr].into_iter().chain(list).collect(),
        Expr::GroupingSets(sets) | Expr::Cube(sets) | Expr::Rollup(sets) => sets.iter().flatten().collect(),
        _ => return None,
    })
}
