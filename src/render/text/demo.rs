//! The demo's audit, and where to go from there.

use std::io;
use std::path::Path;

use super::audit::{Detail, report};
use super::line::{BOLD, DIM, blank, indented, line, styled, table};
use crate::core::base::words::shell_word;
use crate::core::outcome::Audited;
use crate::render::Out;

pub fn tour(
    out: Out<'_>,
    folder: &Path,
    page: &Path,
    audited: &Audited,
    detail: Detail,
    proposal: &str,
) -> io::Result<()> {
    line("A bicycle shop's lake, with four months of snapshots. Last night a crawler retyped a join key.")
        .write(out)?;
    blank(out)?;
    styled(BOLD, "$ purport audit").write(out)?;
    report(out, audited, detail)?;
    blank(out)?;
    styled(BOLD, "Open the report in a browser").write(out)?;
    indented(2).then(page.display()).write(out)?;
    blank(out)?;
    styled(BOLD, "Try it yourself").write(out)?;
    let steps = [
        (format!("cd {}", shell_word(&folder.to_string_lossy())), ""),
        ("purport show sales.orders".to_owned(), "governed beside observed"),
        ("purport impact sales.customers.email".to_owned(), "what depends on a field"),
        ("purport proofs sales".to_owned(), "which claims the data bears out"),
        ("purport history --every month".to_owned(), "drift and coverage over time"),
        ("purport log finance.ledger".to_owned(), "both branches on one timeline"),
        ("purport fields --nested --like identifier,date".to_owned(), "what hides inside structs"),
        (
            "purport repair sales.orders.customer_id --export exports -o fix".to_owned(),
            "the request that undoes the retype",
        ),
        (format!("purport review {proposal}"), "what the nightly job proposed"),
    ];
    table(out, 2, steps.iter().map(|(command, what)| vec![line(command), styled(DIM, what)]))
}
