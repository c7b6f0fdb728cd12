//! What an expression names, told from its spelling alone.

use sqlparser::ast;
use sqlparser::ast::{AccessExpr, Expr, ObjectName};

use super::scope::{name_of, parts_of};
use crate::core::base::name::Name;

/// `expr` without the parentheses around it.
pub fn bare(mut expr: &Expr) -> &Expr {
    while let Expr::Nested(inner) = expr {
        expr = inner;
    }
    expr
}

pub fn path_of(expr: &Expr) -> Option<Vec<Name>> {
    match expr {
        Expr::Identifier(name) => Some(vec![name_of(name)]),
        Expr::CompoundIdentifier(names) => Some(names.iter().map(name_of).collect()),
        _ => None,
    }
}

/// What a column is called if the query gives it no alias.
pub fn implied_name(expr: &Expr) -> Option<Name> {
    match bare(expr) {
        Expr::Identifier(name) => Some(name_of(name)),
        Expr::CompoundIdentifier(names) => names.last().map(name_of),
        Expr::CompoundFieldAccess { access_chain, .. } => match access_chain.last()? {
            AccessExpr::Dot(Expr::Identifier(name)) => Some(name_of(name)),
            _ => None,
        },
        _ => None,
    }
}

pub fn ordinal_of(expr: &Expr) -> Option<usize> {
    match expr {
        Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. }) => digits.parse().ok(),
        _ => None,
    }
}

/// In lower case, and without the schema that may come before it.
pub fn function_name(name: &ObjectName) -> Name {
    parts_of(name).last().map(Name::to_lower).unwrap_or_default()
}
