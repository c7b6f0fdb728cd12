//! `diff`, `review`, `propose` and `sync`.

use std::collections::BTreeMap;
use std::io;

use similar::{ChangeTag, TextDiff};

use super::audit::{Detail, findings};
use super::edits::{self, EditOptions};
use super::line::{
    BOLD, DIM, GREEN, Line, PLAIN, RED, YELLOW, blank, heading, indented, line, styled, table, table_of_some,
};
use super::snapshots::{MOST_ROWS, effect, unchecked_changes};
use crate::core::audit::summary::Summary;
use crate::core::base::subject::Subject;
use crate::core::base::words::{count, grouped, shell_word, some_of};
use crate::core::model::policy::Policy;
use crate::core::model::policy_diff::PolicyChange;
use crate::core::outcome::{Compared, Proposed, Synced, WhyLeftOut};
use crate::core::review::Review;
use crate::core::schema::diff::Change;
use crate::render::{Out, wording};

/// Marked as git marks one, so that it reads without colour too.
pub fn word_diff(before: &str, after: &str) -> Line {
    let [before, after] = [before, after].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let diff = TextDiff::from_slices(&before, &after);
    let runs = itertools::Itertools::chunk_by(diff.iter_all_changes(), similar::Change::tag);
    runs.into_iter().fold(Line::default(), |text, (tag, words)| {
        let (style, open, close) = match tag {
            ChangeTag::Equal => (PLAIN, "", ""),
            ChangeTag::Delete => (RED, "[-", "-]"),
            ChangeTag::Insert => (GREEN, "{+", "+}"),
        };
        text.styled(style, format!("{open}{}{close}", itertools::join(words.map(|word| word.value()), " ")))
            .then(" ")
    })
}

pub fn described(change: &Change, policy: &Policy) -> Line {
    match change.rewording().zip(change.attribute()) {
        Some(((before, after), attribute)) => line(format!("{attribute}: ")).join(&word_diff(before, after)),
        None => line(change.describe(&policy.sensitivities)),
    }
}

fn changes(out: Out<'_>, changes: &[Change], policy: &Policy) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let row = |change: &Change| {
        let rated = |it| if change.is_of_meaning() { styled(DIM, "-") } else { effect(it) };
        vec![
            rated(change.impact.queries),
            rated(change.impact.files),
            line(&change.subject),
            described(change, policy),
        ]
    };
    table(
        out,
        0,
        [heading(&["queries", "files", "subject", "change"])].into_iter().chain(changes.iter().map(row)),
    )?;
    styled(
        DIM,
        "The first two columns say only whether existing queries still run, and existing files still read.",
    )
    .write(out)?;
    blank(out)
}

fn policy_changes(out: Out<'_>, title: &str, changes: &[PolicyChange]) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    styled(YELLOW.bold(), title).write(out)?;
    table(out, 2, changes.iter().map(|change| vec![styled(YELLOW, change.key), line(change.describe())]))?;
    blank(out)
}

fn tally(changes: &[Change]) -> String {
    let breaking = changes.iter().filter(|change| change.is_breaking()).count();
    format!("{}, {} breaking", count(changes.len(), "change"), grouped(breaking))
}

pub fn compared(out: Out<'_>, compared: &Compared) -> io::Result<()> {
    changes(out, &compared.changes, &compared.policy)?;
    policy_changes(out, "Policy", &compared.policy_changes)?;
    let is_same =
        compared.changes.is_empty() && compared.policy_changes.is_empty() && compared.unchecked.is_empty();
    styled(BOLD, if is_same { "No change.".to_owned() } else { tally(&compared.changes) }).write(out)?;
    unchecked_changes(out, &compared.unchecked, &compared.policy, usize::MAX)?;
    if compared.patch.is_empty() {
        Ok(())
    } else {
        blank(out).and_then(|()| edits::patch(out, &compared.patch))
    }
}

pub fn review(out: Out<'_>, review: &Review, detail: Detail) -> io::Result<()> {
    policy_changes(
        out,
        "THIS PROPOSAL CHANGES THE RULES THAT JUDGE IT (it is judged here by the base's)",
        &review.policy_changes,
    )?;
    changes(out, &review.changes, &review.policy)?;
    let mut section = |title: &str, rows: Vec<Vec<Line>>| {
        let most = if detail.verbose { usize::MAX } else { MOST_ROWS };
        if rows.is_empty() {
            return Ok(());
        }
        styled(BOLD, title)
            .write(out)
            .and_then(|()| table_of_some(out, most, rows.into_iter()))
            .and_then(|()| blank(out))
    };
    section(
        "Weakened: the model promises or checks less than before",
        review
            .weakened()
            .map(|it| vec![styled(YELLOW, it.rule.id), line(&it.subject), line(&it.message)])
            .collect(),
    )?;
    section(
        "Retyped, and nobody touched the meaning: does it still hold?",
        review.untouched_meaning().into_iter().map(|subject| vec![line(subject)]).collect(),
    )?;
    section(
        "Views that read what it changes, and may break",
        review
            .affected_views
            .iter()
            .map(|(change, view)| vec![line(change), line(wording::affected_view(view))])
            .collect(),
    )?;
    section(
        "Should approve",
        review
            .owners
            .iter()
            .map(|(owner, what)| vec![line(owner), styled(DIM, some_of(&Vec::from_iter(what), 3))])
            .collect(),
    )?;
    section(
        "Resolves",
        review
            .resolved
            .iter()
            .map(|it| vec![styled(GREEN, it.severity.word()), line(it.rule.id), line(&it.subject)])
            .collect(),
    )?;
    if detail.shows_any(&review.introduced) {
        styled(BOLD, "Introduces").write(out)?;
        findings(out, &review.introduced, &BTreeMap::new(), detail)?;
    }
    styled(BOLD, tally(&review.changes))
        .then(format!("; resolves {}", count(review.resolved.len(), "finding")))
        .write(out)?;
    let introduced = Summary::default().counting(review.findings());
    styled(
        if introduced.error > 0 { RED.bold() } else { PLAIN },
        format!("introduces {}", wording::totals(&introduced)),
    )
    .write(out)?;
    let catalog = review
        .catalog
        .as_ref()
        .map(|catalog| format!(", with {}", wording::catalog_version(catalog)))
        .unwrap_or_default();
    styled(
        DIM,
        format!(
            "reviewed {} against its merge base {}{catalog}",
            wording::model_version(&review.proposal),
            review.base.short()
        ),
    )
    .write(out)
}

pub fn proposed(out: Out<'_>, proposed: &Proposed, policy: &Policy, options: EditOptions) -> io::Result<()> {
    let (branch, most) = (&proposed.branch, options.most());
    options.patch(out, &proposed.adopted.edits)?;
    edits::adoption(out, &proposed.adopted, policy, options)?;
    if !proposed.withdrawn.is_empty() {
        styled(BOLD, "Withdrawn, since the catalog and the governed branch agree again").write(out)?;
        table_of_some(out, most, proposed.withdrawn.iter().map(|subject| vec![line(subject)]))?;
    }
    if !proposed.likely_renames.is_empty() {
        styled(
            YELLOW.bold(),
            format!(
                "Held back {}; to keep the meaning, run",
                count(proposed.likely_renames.len(), "likely rename")
            ),
        )
        .write(out)?;
        let command = |(old, new): &(Subject, Subject)| {
            vec![line(format!(
                "purport rename {} {}",
                shell_word(&old.to_string()),
                shell_word(&new.to_string())
            ))]
        };
        table_of_some(out, most, proposed.likely_renames.iter().map(command))?;
    }
    if let Some((first, _)) = proposed.left_out.first() {
        styled(
            YELLOW.bold(),
            format!("Left out {} for a person to decide", count(proposed.left_out.len(), "change")),
        )
        .write(out)?;
        let row = |(change, why): &(Change, WhyLeftOut)| {
            vec![
                line(&change.subject),
                line(change.describe(&policy.sensitivities)),
                styled(DIM, why.describe()),
            ]
        };
        table_of_some(out, most, proposed.left_out.iter().map(row))?;
        let command = format!(
            "purport propose {} --breaking --branch {}",
            shell_word(&first.subject.to_string()),
            shell_word(branch)
        );
        indented(2).styled(DIM, format!("if one was meant: {command}")).write(out)?;
    }
    match proposed.commit {
        Some(commit) => {
            let name = shell_word(branch);
            line(format!("Committed {} on the branch {branch}. Next: purport review {name}", commit.short()))
                .write(out)?;
            styled(
                DIM,
                format!("Merge it with `git merge --no-ff {name}`, so that git records when it took effect."),
            )
            .write(out)
        }
        None if !proposed.adopted.edits.is_empty() => Ok(()),
        None if proposed.is_open => {
            line(format!("Nothing new to propose; the branch {branch} stays as it is.")).write(out)
        }
        None => line("Nothing to propose; no branch was made.").write(out),
    }
}

pub fn synced(
    out: Out<'_>,
    Synced { remote, branch, holds, tip, fetched, merged, pushed }: &Synced,
) -> io::Result<()> {
    let Some(tip) = tip else {
        return line(format!("Neither this clone nor {remote} has a branch {branch} yet.")).write(out);
    };
    let news = format!("fetched new {holds}");
    let actions = [(fetched, news.as_str()), (merged, "merged them with this clone's"), (pushed, "pushed")];
    let actions =
        itertools::join(actions.into_iter().filter(|(done, _)| **done).map(|(_, action)| action), ", ");
    line(format!(
        "{branch} is at {} after syncing with {remote}: {}.",
        tip.short(),
        if actions.is_empty() { "nothing new" } else { &actions }
    ))
    .write(out)
}
