//! Takes the notes that `check-sql` needs. Each of these does nothing for a view.

use itertools::Itertools;
use sqlparser::ast::{self, BinaryOperator, Expr, InTarget, ObjectName};
use sqlparser::tokenizer::Span;

use super::resolver::Resolver;
use super::scope::Columns;
use super::spelling::bare;
use super::value::Value;
use crate::core::base::subject::Subject;
use crate::core::lineage::query_lineage::Formula;
use crate::core::lineage::query_notes::Equation;
use crate::core::sql::Position;

impl Resolver<'_> {
    fn move_to(&mut self, span: Option<Span>) {
        self.place = span.and_then(|span| Position::of(span.start)).unwrap_or(self.place);
    }

    pub fn note_name(&mut self, name: &ObjectName) {
        self.move_to(name.0.first().and_then(|part| part.as_ident()).map(|word| word.span));
    }

    /// Before an expression is resolved.
    pub fn note_place(&mut self, expr: &Expr) {
        match expr {
            _ if self.notes.is_none() => {}
            Expr::Identifier(word) => self.move_to(Some(word.span)),
            Expr::CompoundIdentifier(words) => self.move_to(words.first().map(|word| word.span)),
            Expr::CompoundFieldAccess { root, .. } => self.note_place(root),
            Expr::Value(literal) => self.move_to(Some(literal.span)),
            Expr::Function(function) => self.note_name(&function.name),
            _ => {}
        }
    }

    /// After an expression is resolved.
    pub fn note_fields(&mut self, value: &Value) {
        let Some(notes) = &mut self.notes else { return };
        for field in value.fields.keys() {
            notes.fields.entry(self.fields.subject(*field).clone()).or_insert(self.place);
        }
    }

    pub fn note_condition(&mut self, value: &Value) {
        let sources = if self.notes.is_some() { self.sources_of(&[value]) } else { return };
        self.notes.iter_mut().for_each(|notes| notes.filtered.extend(sources.iter().cloned()));
    }

    /// `columns` are those of a `SELECT` that groups its rows.
    pub fn note_groups(&mut self, columns: &Columns) {
        if self.notes.is_some() {
            let keys =
                Vec::from_iter(columns.list().iter().filter_map(|column| self.plain_field(&column.value)));
            self.notes.iter_mut().for_each(|notes| notes.grouped.extend(keys.iter().cloned()));
        }
    }

    /// The field that `value` is, unless a union or an expression may give it other values.
    fn plain_field(&self, value: &Value) -> Option<Subject> {
        let field =
            self.fields.subject(value.copied().exactly_one().ok().filter(|_| value.inputs.is_empty())?);
        let own = Formula::of((Formula::of(field.table()?), field.column()?));
        (value.formula == own || !field.inner().is_empty()).then(|| field.clone())
    }

    pub fn note_equation(&mut self, left: &Value, right: &Value) {
        if self.notes.is_some() {
            let sides = [left, right].map(|value| self.sources_of(&[value]));
            let is_grouped = |field: &Subject| self.notes.iter().any(|notes| notes.grouped.contains(field));
            let is_plain =
                [left, right].iter().all(|it| self.plain_field(it).is_some_and(|it| !is_grouped(&it)));
            let equation = Equation { sides, is_plain, place: self.place };
            self.notes.iter_mut().for_each(|notes| notes.equations.push(equation.clone()));
        }
    }

    /// `operands` are the values of those of `expr`.
    pub fn note_operation(&mut self, expr: &Expr, operands: &[Value]) {
        let ([first, second, ..], true) = (operands, self.notes.is_some()) else { return };
        if let Expr::BinaryOp { op: BinaryOperator::Eq, .. }
        | Expr::In { target: InTarget::Subquery(_), .. }
        | Expr::IsNotDistinctFrom(..) = expr
        {
            self.note_equation(first, second);
        }
        match expr {
            Expr::BinaryOp { left, op: BinaryOperator::Eq | BinaryOperator::NotEq, right } => {
                self.note_literal(first, right);
                self.note_literal(second, left);
            }
            Expr::In { target: InTarget::List(list), .. } => {
                list.iter().for_each(|item| self.note_literal(first, item))
            }
            _ => {}
        }
    }

    pub fn note_literal(&mut self, value: &Value, other: &Expr) {
        let Expr::Value(literal) = bare(other) else { return };
        let (ast::Value::SingleQuotedString(text) | ast::Value::Number(text, _)) = &literal.value else {
            return;
        };
        let place = Position::of(literal.span.start).unwrap_or(self.place);
        if let Some(field) = self.notes.as_ref().and_then(|_| self.plain_field(value)) {
            self.notes.iter_mut().for_each(|notes| notes.literals.push((field.clone(), text.clone(), place)));
        }
    }
}
