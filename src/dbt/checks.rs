//! Exactly what each of dbt's generic tests checks, in the model's terms.

use std::collections::HashSet;

use serde_json::Value;

use super::manifest::{Config, Manifest, Node, TestMetadata, scalar};
use super::relations::Relations;
use super::sql;
use crate::core::base::name::TableId;
use crate::core::base::subject::{Step, Subject};
use crate::core::proof::condition::without_values;

/// What holds for every row of a table.
#[derive(Debug, Clone, PartialEq)]
pub enum Check {
    /// For an inner field this says more than `required`: the structs around it are never null either.
    NotNull(Subject),
    /// The inner field is not null wherever the struct that holds it is not null.
    NotNullInStruct(Subject),
    Unique(Vec<Subject>),
    Values {
        field: Subject,
        values: Vec<String>,
        /// As dbt writes them into its query, where a null is the text `None`.
        tested: Vec<String>,
    },
    Reference {
        field: Subject,
        target: Subject,
    },
}

/// Why a test or a constraint says nothing that the model can hold.
#[derive(Debug, Clone, PartialEq)]
pub enum NoClaim {
    /// It is none of the four that dbt ships. Holds its name, with any namespace.
    OtherTest(String),
    Because(String),
}

pub struct Test<'m> {
    pub unique_id: &'m str,
    pub table: TableId,
    pub check: Result<Check, NoClaim>,
    /// The `where` that narrows its rows.
    pub slice: Option<&'m str>,
    /// The setting, with its value, by which it can pass although it finds violations.
    pub tolerance: Option<String>,
}

impl Test<'_> {
    /// Why it can pass although a row violates the check. A violation that it finds is one all the same.
    pub fn why_weakened(&self) -> Option<String> {
        let slice = || self.slice.map(|condition| format!("where: {}", without_values(condition, false)));
        self.tolerance.clone().or_else(slice).map(|setting| format!("it is weakened by `{setting}`"))
    }
}

/// Every generic test on a table of the lake, the disabled ones too.
pub fn generic_tests<'m>(manifest: &'m Manifest, relations: &Relations<'_>) -> Vec<Test<'m>> {
    let disabled = manifest.disabled.iter().filter(|(id, _)| !manifest.nodes.contains_key(*id));
    let disabled = disabled.filter_map(|(id, nodes)| Some((id, nodes.first()?, false)));
    let listed = manifest.nodes.iter().map(|(id, node)| (id, node, node.config.enabled != Some(false)));
    let (mut tests, redefined) = (Vec::new(), redefined_macros(manifest));
    for (unique_id, node, is_enabled) in listed.chain(disabled) {
        let Some(metadata) = &node.test_metadata else { continue };
        // A source's test is attached to no node, and `depends_on` may list a relationship's target first.
        let tested = node.attached_node.as_deref().or(metadata.kwargs["model"].as_str());
        let Some(table) = tested.and_then(|tested| relations.resolve(tested, node)) else { continue };
        let check = match other_test(metadata) {
            Some(name) => Err(NoClaim::OtherTest(name)),
            None if !is_enabled => Err(NoClaim::Because("it is disabled".into())),
            None if redefined.contains(format!("test_{}", metadata.name).as_str())
                || redefined.contains("get_where_subquery") =>
            {
                Err(NoClaim::Because("a macro of the project redefines what it checks".into()))
            }
            None => check(node, metadata, table, relations).map_err(NoClaim::Because),
        };
        let condition = node.config.condition.as_deref().filter(|it| !it.trim().is_empty());
        let slice = condition.filter(|_| !is_limited_to_struct(&node.config, metadata));
        tests.push(Test {
            unique_id,
            table: table.clone(),
            check,
            slice,
            tolerance: tolerance(&node.config),
        });
    }
    tests
}

/// The macros from outside dbt and its adapters, less any prefix such as `default__`.
fn redefined_macros(manifest: &Manifest) -> HashSet<&str> {
    let adapter = format!("dbt_{}", manifest.metadata["adapter_type"].as_str().unwrap_or_default());
    let named = manifest.macros.keys().filter_map(|id| id.strip_prefix("macro.")?.split_once('.'));
    named
        .filter(|(package, _)| *package != "dbt" && *package != adapter)
        .filter_map(|(_, name)| name.rsplit("__").next())
        .collect()
}

fn other_test(TestMetadata { name, namespace, .. }: &TestMetadata) -> Option<String> {
    match (namespace.as_deref(), name.as_str()) {
        (None | Some("dbt"), "not_null" | "unique" | "accepted_values" | "relationships") => None,
        (None, _) => Some(name.clone()),
        (Some(namespace), _) => Some(format!("{namespace}.{name}")),
    }
}

pub fn subject_of(table: &TableId, field: &[Step]) -> Subject {
    Subject::of_table(table).descendant(field)
}

fn check(
    node: &Node,
    metadata: &TestMetadata,
    table: &TableId,
    relations: &Relations<'_>,
) -> Result<Check, String> {
    let TestMetadata { name, kwargs, .. } = metadata;
    if let Some(formula) = node.config.fail_calc.as_deref().filter(|it| !counts_violations(it)) {
        return Err(format!("it is weakened by `fail_calc: {formula}`"));
    }
    let expression = kwargs["column_name"].as_str().ok_or("it names no column")?;
    let no_column = || format!("it tests the expression `{expression}`, not a column");
    let paths = sql::fields(expression).ok_or_else(no_column)?;
    let is_in_struct = is_limited_to_struct(&node.config, metadata);
    let fields: Vec<_> = paths.iter().map(|path| subject_of(table, path)).collect();
    if name == "unique" {
        return Ok(Check::Unique(fields));
    }
    let [field] = <[Subject; 1]>::try_from(fields).map_err(|_| no_column())?;
    match name.as_str() {
        "not_null" if is_in_struct => Ok(Check::NotNullInStruct(field)),
        "not_null" => Ok(Check::NotNull(field)),
        "accepted_values" => {
            let values = accepted_values(kwargs).ok_or("its values are not a list of constants")?;
            Ok(Check::Values { field, tested: tested_values(kwargs, &values), values })
        }
        _ => {
            let to = kwargs["to"].as_str().unwrap_or_default();
            let far = kwargs["field"].as_str().and_then(sql::evaluated).and_then(|far| sql::field(&far));
            Ok(Check::Reference { field, target: target(to, far, node, relations)? })
        }
    }
}

/// The far end of a relationship or a foreign key.
pub fn target(
    to: &str,
    field: Option<Vec<Step>>,
    caller: &Node,
    relations: &Relations<'_>,
) -> Result<Subject, String> {
    let table = relations.resolve(to, caller);
    let table = table.ok_or_else(|| format!("its target `{to}` is no table that the manifest knows"))?;
    Ok(subject_of(table, &field.ok_or("its target is not one column")?))
}

fn without_spaces(setting: &str) -> String {
    setting.to_lowercase().replace(' ', "")
}

/// Whether a `fail_calc` is above 0 just where there is a violation.
fn counts_violations(formula: &str) -> bool {
    ["count(*)", "sum(n_records)", "coalesce(sum(n_records),0)"].contains(&without_spaces(formula).as_str())
}

/// `severity: warn` is none, since it still reports each violation.
fn tolerance(config: &Config) -> Option<String> {
    const ANY_FAILURE: [&str; 4] = ["!=0", "<>0", ">0", ">=1"];
    for (key, value) in [("error_if", &config.error_if), ("warn_if", &config.warn_if)] {
        if let Some(value) = value
            && !ANY_FAILURE.contains(&without_spaces(value).as_str())
        {
            return Some(format!("{key}: {value}"));
        }
    }
    (config.limit == Some(0)).then(|| "limit: 0".to_owned())
}

/// Whether `where` leaves out just the rows in which the field's struct is null.
fn is_limited_to_struct(config: &Config, metadata: &TestMetadata) -> bool {
    let fields = metadata.kwargs["column_name"].as_str().and_then(sql::fields).unwrap_or_default();
    let ([field], Some(condition)) = (fields.as_slice(), &config.condition) else { return false };
    let holder = field.split_last().map(|(_, holder)| holder);
    sql::not_null_field(condition).is_some_and(|path| Some(path.as_slice()) == holder)
}

/// dbt writes a null and a truth value as Python does, and puts quotes around them.
fn tested_values(kwargs: &Value, values: &[String]) -> Vec<String> {
    let mut tested = values.to_vec();
    for listed in kwargs["values"].as_array().into_iter().flatten().filter(|_| kwargs["quote"] != false) {
        match listed {
            Value::Null => tested.push("None".to_owned()),
            Value::Bool(truth) => {
                tested.retain(|value| *value != truth.to_string());
                tested.push(if *truth { "True" } else { "False" }.to_owned());
            }
            _ => {}
        }
    }
    tested
}

fn accepted_values(kwargs: &Value) -> Option<Vec<String>> {
    let are_sql = kwargs["quote"] == false;
    let mut values = Vec::new();
    // A null violates no list of values, whether or not it is listed.
    for value in kwargs["values"].as_array()?.iter().filter(|value| !value.is_null()) {
        let text = sql::evaluated(&scalar(value)?)?;
        // dbt puts quotes around a value without escaping it, so people double a quote themselves.
        values.push(if are_sql { sql::literal(&text)? } else { text.replace("''", "'") });
    }
    (!values.is_empty()).then_some(values)
}
