//! One spelling of a query for all the ways in which Athena reformats it when it stores a view.

use std::convert::Infallible;
use std::ops::ControlFlow;

use itertools::Itertools;
use sqlparser::ast::{
    BinaryOperator, DataType, ExactNumberInfo, Expr, Ident, LambdaFunction, OneOrManyWithParens, Query,
    Select, SetExpr, TableFactor, TableWithJoins, UnaryOperator, Value, ValueWithSpan, VisitMut, VisitorMut,
};

use super::dialect::Dialect;
use super::grammar::call;
use super::parse::{Parsed, parse};

/// The query with parentheses around every expression and nowhere else, and with one form for each operator
/// that has several. Returns `None` if it does not parse.
pub fn standard_form(sql: &str, dialect: Dialect) -> Option<String> {
    let rewrite = |Parsed { mut query, left_out, .. }| {
        let ControlFlow::Continue(()) = query.visit(&mut Rewriter);
        format!("{query} {}", left_out.iter().format(" "))
    };
    parse(sql, dialect, rewrite).ok()
}

struct Rewriter;

impl VisitorMut for Rewriter {
    type Break = Infallible;

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<Infallible> {
        let written = std::mem::replace(expr, Expr::value(Value::Null));
        *expr = if matches!(written, Expr::Nested(_)) {
            without_outer_parentheses(written)
        } else {
            enclosed(rewritten(written))
        };
        ControlFlow::Continue(())
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<Infallible> {
        if let SetExpr::Values(values) = &mut *query.body {
            values.explicit_row = false;
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<Infallible> {
        select.from.iter_mut().for_each(flatten);
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<Infallible> {
        if let TableFactor::NestedJoin { table_with_joins, .. } = factor {
            flatten(table_with_joins);
        }
        ControlFlow::Continue(())
    }
}

fn enclosed(expr: Expr) -> Expr {
    Expr::Nested(expr.into())
}

fn without_outer_parentheses(expr: Expr) -> Expr {
    if let Expr::Nested(inner) = expr { *inner } else { expr }
}

/// Its operands are in their standard form already.
fn rewritten(mut expr: Expr) -> Expr {
    let not = |expr| Expr::UnaryOp { op: UnaryOperator::Not, expr: enclosed(expr).into() };
    if let Expr::In { negated, .. }
    | Expr::Between { negated, .. }
    | Expr::Like { negated, .. }
    | Expr::Exists { negated, .. } = &mut expr
        && std::mem::take(negated)
    {
        return not(expr);
    }
    match expr {
        Expr::IsNotDistinctFrom(left, right) => not(Expr::IsDistinctFrom(left, right)),
        Expr::BinaryOp { left, op: BinaryOperator::StringConcat, right } => {
            call([Ident::new("concat")], vec![*left, *right])
        }
        Expr::Position { expr, r#in } => call([Ident::new("strpos")], vec![*r#in, *expr]),
        Expr::Substring { expr, substring_from, substring_for, special, shorthand } => {
            let operands = [Some(expr), substring_from, substring_for].into_iter().flatten().map(|it| *it);
            call([Ident::new(if special && !shorthand { "substring" } else { "substr" })], operands.collect())
        }
        Expr::Lambda(lambda) => {
            let params = OneOrManyWithParens::Many(lambda.params.into_iter().collect());
            Expr::Lambda(LambdaFunction { params, ..lambda })
        }
        Expr::Prefixed { prefix, value } if prefix.value.eq_ignore_ascii_case("decimal") => {
            Expr::value(Value::Number(value.to_string().trim_matches(['(', '\'', ')']).to_owned(), false))
        }
        Expr::Value(ValueWithSpan { value: Value::UnicodeStringLiteral(text), .. }) => {
            Expr::value(Value::SingleQuotedString(text))
        }
        Expr::Cast { kind, expr, data_type: DataType::DoublePrecision, format } => {
            Expr::Cast { kind, expr, data_type: DataType::Double(ExactNumberInfo::None), format }
        }
        Expr::Tuple(members) => call([Ident::new("row")], members),
        other => other,
    }
}

/// `(a JOIN b) JOIN c` is `a JOIN b JOIN c`.
fn flatten(joined: &mut TableWithJoins) {
    while let TableFactor::NestedJoin { table_with_joins: inner, alias: None } = &mut joined.relation {
        inner.joins.append(&mut joined.joins);
        *joined =
            TableWithJoins { relation: inner.relation.clone(), joins: std::mem::take(&mut inner.joins) };
    }
}
