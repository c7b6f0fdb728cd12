//! The report: one page that holds its own styles, script and data, and can load nothing else.

mod block;
mod rows;
mod summary;

use std::io;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use minijinja::{Environment, context};
use sha2::{Digest, Sha256};

use crate::core::base::time::to_minute;
use crate::core::view::report::{Report, ReportTable};
use crate::render::{Out, wording};

const TEMPLATE: &str = include_str!("page.html");
/// Where the template is cut in two, so that the data need not pass through it.
const DATA_MARK: &str = "{# data #}";
const ROWS_AT_ONCE: usize = 5_000;

const STYLES: [&str; 4] = [
    include_str!("style/base.css"),
    include_str!("style/parts.css"),
    include_str!("style/chart.css"),
    include_str!("style/views.css"),
];

/// They share one scope, and only the last does anything on loading.
const SCRIPTS: [&str; 19] = [
    include_str!("script/dom.js"),
    include_str!("script/data.js"),
    include_str!("script/route.js"),
    include_str!("script/controls.js"),
    include_str!("script/plot.js"),
    include_str!("script/chart.js"),
    include_str!("script/findings.js"),
    include_str!("script/owners.js"),
    include_str!("script/trends.js"),
    include_str!("script/overview.js"),
    include_str!("script/search.js"),
    include_str!("script/fields.js"),
    include_str!("script/graph.js"),
    include_str!("script/lineage.js"),
    include_str!("script/lists.js"),
    include_str!("script/proofs.js"),
    include_str!("script/personal.js"),
    include_str!("script/table.js"),
    include_str!("script/main.js"),
];

/// Writes the page up to its tables, and returns the text that ends it.
pub fn begin_page(out: Out<'_>, report: &Report) -> io::Result<String> {
    let (audited, (style, style_hash), (script, script_hash)) =
        (&report.audited, inline(&STYLES), inline(&SCRIPTS));
    let catalog = audited.catalog.as_ref();
    let facts = context! {
        style, style_hash, script, script_hash,
        version => env!("CARGO_PKG_VERSION"),
        environment => report.environment.as_deref(),
        end => to_minute(report.end),
        other_now => (report.now != report.end).then(|| to_minute(report.now)),
        totals => wording::totals(&audited.result.summary),
        model => wording::model_version(&audited.model),
        model_commit => audited.model.commit.map(|id| id.to_string()),
        catalog => catalog.map(wording::catalog_version),
        catalog_commit => catalog.and_then(|version| version.commit).map(|id| id.to_string()),
    };
    let render = |part: &str| {
        Environment::new().render_named_str("page.html", part, facts.clone()).map_err(io::Error::other)
    };
    let (top, bottom) = TEMPLATE.split_once(DATA_MARK).unwrap_or((TEMPLATE, ""));
    writeln!(out, "{}", render(top)?)?;
    block::write(out, "summary", &summary::summary(report))?;
    for findings in audited.result.findings.chunks(ROWS_AT_ONCE) {
        block::write_rows(out, "findings", findings, rows::finding)?;
    }
    for edges in report.edges.chunks(ROWS_AT_ONCE) {
        block::write_rows(out, "edges", edges, rows::edge)?;
    }
    Ok(render(bottom)? + "\n")
}

pub fn tables(out: Out<'_>, batch: &[ReportTable<'_>]) -> io::Result<()> {
    block::write_rows(out, "tables", batch, rows::table)
}

/// The files as one text, and the hash by which the content security policy admits it.
fn inline(files: &[&str]) -> (String, String) {
    // A browser hashes the text after it has made line ends its own.
    let text = files.join("\n").replace("\r\n", "\n");
    let hash = STANDARD.encode(Sha256::digest(&text));
    (text, hash)
}
