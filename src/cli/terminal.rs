//! Results to standard output or a file; progress, warnings and errors to standard error.

use std::collections::HashSet;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::app::context::{Console, write_output};
use crate::core::base::error::{Error, Result};
use crate::core::base::progress::Progress;
use crate::core::base::severity::Severity;
use crate::core::base::words::{grouped, shortened};
use crate::render::Out;
use crate::render::text::line::{DIM, colour_of, indented, styled};

/// A quick command shows no progress at all.
const PATIENCE: Duration = Duration::from_millis(500);
const MOST_PROBLEMS: usize = 200;
const LONGEST_CAUSE: usize = 1000;

pub struct Terminal {
    colour: ColorChoice,
    quiet: bool,
    /// Nothing where nobody is watching.
    bar: Option<ProgressBar>,
    /// A command may load one thing twice, and need not warn of it twice.
    warned: Mutex<HashSet<String>>,
}

/// Appears by the clock, since one step can be most of a command.
fn delayed_bar() -> ProgressBar {
    let bar = ProgressBar::hidden();
    bar.finish_and_clear();
    let later = bar.downgrade();
    // Without a thread there is no progress, and nothing else is lost.
    let _ = std::thread::Builder::new().spawn(move || {
        std::thread::sleep(PATIENCE);
        later.upgrade().inspect(|bar| bar.set_draw_target(ProgressDrawTarget::stderr()));
    });
    bar
}

impl Terminal {
    pub fn new(colour: clap::ColorChoice, quiet: bool) -> Self {
        let colour = match colour {
            clap::ColorChoice::Auto => ColorChoice::Auto,
            clap::ColorChoice::Always => ColorChoice::Always,
            clap::ColorChoice::Never => ColorChoice::Never,
        };
        let bar = (!quiet && io::stderr().is_terminal()).then(delayed_bar);
        Self { colour, quiet, bar, warned: Mutex::default() }
    }

    fn clear_progress(&self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }

    /// Writes a result. A reader that closes the pipe has seen enough, which is no failure.
    pub fn print(&self, file: Option<&Path>, render: impl FnOnce(Out<'_>) -> io::Result<()>) -> Result<()> {
        self.clear_progress();
        let buffered = |sink: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(1 << 16, sink);
            render(&mut out).and_then(|()| out.flush())
        };
        let written = match file {
            Some(path) => write_output(path, |file| buffered(&mut AutoStream::new(file, self.colour))),
            None => buffered(&mut AutoStream::new(io::stdout().lock(), self.colour)),
        };
        match written {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                let place = file.map_or("standard output".into(), Path::to_string_lossy);
                Err(Error::new(format!("could not be written: {error}"))
                    .at(place)
                    .next("check the path and the disk's free space"))
            }
            _ => Ok(()),
        }
    }

    /// Says what a command did, unless `--quiet`.
    pub fn confirm(&self, render: impl FnOnce(Out<'_>) -> io::Result<()>) -> Result<()> {
        if self.quiet { Ok(()) } else { self.print(None, render) }
    }

    /// There is nowhere left to report a failure to write these.
    fn complain(&self, render: impl FnOnce(Out<'_>) -> io::Result<()>) {
        let write = || drop(render(&mut AutoStream::new(io::stderr().lock(), self.colour)));
        match &self.bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    pub fn error(&self, error: &Error) {
        self.clear_progress();
        self.complain(|out| {
            for problem in error.problems().iter().take(MOST_PROBLEMS) {
                styled(colour_of(Severity::Error), "error:")
                    .then(" ")
                    .then(shortened(&problem.to_string(), LONGEST_CAUSE))
                    .write(out)?;
                problem
                    .next_step
                    .iter()
                    .try_for_each(|step| indented(1).styled(DIM, "hint:").then(" ").then(step).write(out))?;
                problem.lines.iter().try_for_each(|text| indented(0).then(text).write(out))?;
            }
            let more = error.problems().len().saturating_sub(MOST_PROBLEMS);
            if more > 0 { styled(DIM, format!("and {} more", grouped(more))).write(out) } else { Ok(()) }
        });
    }
}

impl Progress for Terminal {
    fn stage(&self, label: &'static str, total: Option<usize>) {
        let Some(bar) = &self.bar else { return };
        let template = if total.is_some() {
            "{msg} {bar:30} {human_pos}/{human_len}"
        } else {
            "{msg} {spinner} {elapsed}"
        };
        bar.reset();
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        bar.set_length(total.unwrap_or(0) as u64);
        bar.set_message(label);
        bar.enable_steady_tick(Duration::from_millis(120));
    }

    fn step(&self) {
        self.bar.iter().for_each(|bar| bar.inc(1));
    }
}

impl Console for Terminal {
    fn warn(&self, message: &str) {
        if !self.warned.lock().unwrap_or_else(PoisonError::into_inner).insert(message.to_owned()) {
            return;
        }
        self.complain(|out| {
            styled(colour_of(Severity::Warning), "warning:").then(" ").then(message).write(out)
        });
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear_progress();
    }
}
