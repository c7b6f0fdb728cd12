//! A call: its arguments, its lambdas, and the window or filter that it works on.

use sqlparser::ast::{
    Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments, Ident,
    LambdaFunction, NamedWindowDefinition, NamedWindowExpr, WindowSpec, WindowType,
};

use super::functions::{Argument, derivation_of, is_keyword_argument};
use super::inside::Part;
use super::resolver::Resolver;
use super::scope::{Columns, Layer, Scope, name_of, parts_of};
use super::spelling::{bare, function_name};
use super::sql_type::SqlType;
use super::value::{Built, Value};
use crate::core::lineage::query_lineage::Derivation;

pub fn arguments_of(function: &Function) -> &[FunctionArg] {
    match &function.args {
        FunctionArguments::List(list) => &list.args,
        _ => &[],
    }
}

fn content(argument: &FunctionArg) -> &FunctionArgExpr {
    match argument {
        FunctionArg::Named { arg, .. } | FunctionArg::ExprNamed { arg, .. } | FunctionArg::Unnamed(arg) => {
            arg
        }
    }
}

fn lambda_of(argument: &FunctionArg) -> Option<&LambdaFunction> {
    let FunctionArgExpr::Expr(expr) = content(argument) else { return None };
    if let Expr::Lambda(lambda) = bare(expr) { Some(lambda) } else { None }
}

impl Resolver<'_> {
    pub fn call(&mut self, function: &Function, scope: &Scope) -> Value {
        let name = function_name(&function.name);
        let arguments = self.arguments(name.as_str(), arguments_of(function), scope);
        let lambdas: Vec<_> = arguments_of(function).iter().filter_map(lambda_of).collect();
        let sql_type = self.call_type(name.as_str(), &Vec::from_iter(arguments.iter().map(|it| &it.value)));
        let mut value = if lambdas.is_empty() {
            self.apply(name.as_str(), arguments)
        } else {
            let values: Vec<_> = arguments.into_iter().map(|argument| argument.value).collect();
            self.apply_lambdas(name.as_str(), &values, &lambdas, scope)
        };
        let rows = self.rows_of(function, scope);
        value.depend_on(&rows, derivation_of(name.as_str()).min(Derivation::Transform));
        if function.filter.is_some() {
            value = value.after(Derivation::Transform);
        }
        // What builds a row, an array or a map has its type from the parts.
        if sql_type == SqlType::Unknown { value } else { value.typed(sql_type) }
    }

    /// The arguments that are no lambdas.
    pub fn arguments<'e>(
        &mut self,
        function: &str,
        all: &'e [FunctionArg],
        scope: &Scope,
    ) -> Vec<Argument<'e>> {
        let mut arguments = Vec::new();
        for (place, argument) in all.iter().enumerate().filter(|(_, argument)| lambda_of(argument).is_none())
        {
            let qualifier = match content(argument) {
                FunctionArgExpr::Expr(Expr::Identifier(word))
                    if is_keyword_argument(self.view.dialect, function, (place, all.len()), &word.value) =>
                {
                    continue;
                }
                FunctionArgExpr::Expr(expr) => {
                    arguments.push(Argument { expr: Some(expr), value: self.value(expr, scope) });
                    continue;
                }
                _ if function == "count" => continue,
                FunctionArgExpr::QualifiedWildcard(qualifier) => parts_of(qualifier),
                FunctionArgExpr::Wildcard | FunctionArgExpr::WildcardWithOptions(_) => Vec::new(),
            };
            let columns = self.star(&qualifier, scope);
            let mut values: Vec<_> = columns.list().iter().map(|column| column.value.clone()).collect();
            values.extend((!columns.is_listed()).then(Value::unknown));
            arguments.extend(values.into_iter().map(|value| Argument { expr: None, value }));
        }
        arguments
    }

    /// What chooses and orders the rows of an aggregate or a window function.
    fn rows_of(&mut self, function: &Function, scope: &Scope) -> Value {
        let mut exprs = Vec::from_iter(function.within_group.iter().map(|key| &key.expr));
        if let FunctionArguments::List(list) = &function.args {
            for clause in &list.clauses {
                if let FunctionArgumentClause::OrderBy(keys) = clause {
                    exprs.extend(keys.iter().map(|key| &key.expr));
                }
            }
        }
        let mut rows = match &function.over {
            None => Value::default(),
            Some(WindowType::NamedWindow(name)) => self.named_window(name, scope),
            Some(WindowType::WindowSpec(window)) => self.window(window, scope),
        };
        if let Some(filter) = &function.filter {
            let condition = self.value(filter, scope);
            self.require_boolean("FILTER", &condition);
            rows.depend_on(&condition, Derivation::Transform);
        }
        for expr in exprs {
            rows.depend_on(&self.value(expr, scope), Derivation::Transform);
        }
        rows
    }

    /// The windows of a `WINDOW` clause, each with the value of its keys.
    pub fn windows(&mut self, definitions: &[NamedWindowDefinition], scope: &Scope) -> Columns {
        let mut windows = Columns::default();
        for NamedWindowDefinition(name, definition) in definitions {
            let scope = scope.with(Layer::Windows(&windows));
            let keys = match definition {
                NamedWindowExpr::NamedWindow(other) => self.named_window(other, &scope),
                NamedWindowExpr::WindowSpec(window) => self.window(window, &scope),
            };
            self.read_whole(&keys);
            windows.push(Some(name_of(name)), keys);
        }
        windows
    }

    fn window(&mut self, window: &WindowSpec, scope: &Scope) -> Value {
        let mut keys =
            window.window_name.as_ref().map(|name| self.named_window(name, scope)).unwrap_or_default();
        let all = window.partition_by.iter().chain(window.order_by.iter().map(|key| &key.expr));
        for (place, key) in all.enumerate() {
            let key = self.value(key, scope);
            if place >= window.partition_by.len() {
                self.require_order(&key);
            }
            // A key decides which rows go together, and its value does not show in the result.
            keys.depend_on(&key, Derivation::Count);
        }
        keys
    }

    fn named_window(&mut self, name: &Ident, scope: &Scope) -> Value {
        let found = scope.layers().find_map(|layer| match layer {
            Layer::Windows(windows) => windows.get(&name_of(name))?,
            _ => None,
        });
        match found {
            Some(keys) => self.copy(keys),
            None => self.unknown_value(format!("it does not define the window `{}`", name.value)),
        }
    }

    /// The value of `lambda`, given its parameters. Any further one is a constant, such as an index.
    fn lambda(&mut self, lambda: &LambdaFunction, given: &[&Value], scope: &Scope) -> Value {
        let mut parameters = Columns::default();
        for (place, parameter) in lambda.params.iter().enumerate() {
            let value = given.get(place).map(|value| self.copy(value)).unwrap_or_default();
            parameters.push(Some(name_of(&parameter.name)), value);
        }
        self.value(&lambda.body, &scope.with(Layer::Parameters(&parameters)))
    }

    fn apply_lambdas(
        &mut self,
        function: &str,
        values: &[Value],
        lambdas: &[&LambdaFunction],
        scope: &Scope,
    ) -> Value {
        let value = match (values, lambdas) {
            ([collection], [lambda]) => self.over_collection(function, collection, lambda, scope),
            ([left, right], [lambda]) if function == "zip_with" => {
                let [left, right] = [left, right].map(|array| self.part(array, Part::Items));
                Some(Value::array_of(self.lambda(lambda, &[&left, &right], scope)))
            }
            ([array, start], [step, finish @ ..]) if matches!(function, "reduce" | "aggregate") => {
                let items = self.part(array, Part::Items);
                let mut state = start.computed(Derivation::Transform);
                let stepped = self.lambda(step, &[&state, &items], scope);
                state.depend_on(&stepped, Derivation::Transform);
                Some(finish.iter().fold(state, |state, finish| self.lambda(finish, &[&state], scope)))
            }
            _ => None,
        };
        value.map(|value| value.after(Derivation::Transform)).unwrap_or_else(|| {
            let mut all = Value::any_of(values.iter().map(|value| value.computed(Derivation::Transform)))
                .typed(SqlType::Unknown);
            for lambda in lambdas {
                let result = self.lambda(lambda, &vec![&all; lambda.params.len()], scope);
                all.depend_on(&result, Derivation::Transform);
            }
            all
        })
    }

    fn over_collection(
        &mut self,
        function: &str,
        collection: &Value,
        lambda: &LambdaFunction,
        scope: &Scope,
    ) -> Option<Value> {
        let parts: &[Part] = match function {
            "transform" | "filter" | "any_match" | "all_match" | "none_match" | "exists" | "forall" => {
                &[Part::Items]
            }
            "array_sort" => &[Part::Items, Part::Items],
            "map_filter" | "transform_keys" | "transform_values" => &[Part::Keys, Part::Values],
            _ => return None,
        };
        let given: Vec<Value> = parts.iter().map(|part| self.part(collection, *part)).collect();
        let result = self.lambda(lambda, &Vec::from_iter(&given), scope);
        if matches!(function, "filter" | "map_filter") || function.ends_with("_match") {
            self.require_boolean(&format!("`{function}`"), &result);
        }
        Some(match (function, given.as_slice()) {
            ("transform", _) => Value::array_of(result),
            ("transform_keys", [_, values]) => Value::built(Built::Map(result, values.clone())),
            ("transform_values", [keys, _]) => Value::built(Built::Map(keys.clone(), result)),
            ("filter" | "array_sort" | "map_filter", _) => {
                let mut kept = collection.clone();
                kept.depend_on(&result, Derivation::Transform);
                kept
            }
            _ => result.computed(Derivation::Transform),
        })
    }
}
