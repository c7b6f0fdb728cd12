//! The user's own `aws`, `gh` and shell. They hold the credentials, and purport reads none.

pub mod aws;
pub mod gh;

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;

use crate::core::base::error::{Error, Result};

/// What a program printed, or else its complaint on one line.
type Answer = std::result::Result<String, String>;

fn run(command: &mut Command, how_to_install: &str) -> Result<Answer> {
    let output = command.stdin(Stdio::null()).output().map_err(|error| {
        let program = command.get_program().to_string_lossy();
        match error.kind() {
            io::ErrorKind::NotFound => {
                Error::new(format!("`{program}` is not on the PATH")).next(how_to_install)
            }
            _ => Error::new(format!("could not run `{program}`: {error}")).next(how_to_install),
        }
    })?;
    if output.status.success() {
        return Ok(String::from_utf8(output.stdout).map_err(|_| "its answer is not UTF-8".to_owned()));
    }
    let said = itertools::join(String::from_utf8_lossy(&output.stderr).split_whitespace(), " ");
    Ok(Err(if said.is_empty() { output.status.to_string() } else { said }))
}

/// Runs the user's shell command in `folder`, and returns whether it succeeded. `variable` and `input` reach it as
/// data, so neither can run as code.
pub fn run_shell(script: &str, folder: &Path, (name, value): (&str, &str), input: &str) -> Result<bool> {
    let mut command = Command::new("bash");
    command
        .args(["-euo", "pipefail", "-c", script])
        .current_dir(folder)
        .env(name, value)
        .stdin(Stdio::piped());
    let failed =
        |error| Error::new(format!("could not run bash: {error}")).next("install it, and put it on the PATH");
    let mut child = command.spawn().map_err(failed)?;
    if let Some(mut stdin) = child.stdin.take() {
        // A command need not read its input, and its exit status says whether it succeeded.
        let _ = stdin.write_all(input.as_bytes());
    }
    Ok(child.wait().map_err(failed)?.success())
}

/// Does `work` for at most `most` of the items at a time, starting them in order. Each result goes to `take` on this
/// thread as soon as it is there. The work waits for other programs, so it does not belong on rayon's threads.
pub fn several_at_once<'i, T: Sync, R: Send>(
    items: &'i [T],
    most: usize,
    work: impl Fn(&T) -> R + Sync,
    mut take: impl FnMut(&'i T, R),
) {
    let next = AtomicUsize::new(0);
    let (sender, results) = mpsc::sync_channel(0);
    std::thread::scope(|scope| {
        for _ in 0..most.min(items.len()) {
            let (sender, next, work) = (sender.clone(), &next, &work);
            scope.spawn(move || {
                while let Some(item) = items.get(next.fetch_add(1, Ordering::Relaxed)) {
                    if sender.send((item, work(item))).is_err() {
                        break;
                    }
                }
            });
        }
        drop(sender);
        results.into_iter().for_each(|(item, result)| take(item, result));
    });
}
