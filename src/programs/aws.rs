//! Calls the AWS CLI, and says what to do when a call fails.

use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::process::Command;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::run;
use crate::core::base::error::{Error, Result};
use crate::core::base::name::Text;
use crate::core::base::words::{ascii_json, shell_word};

/// How many calls run at a time. Each is a Python process of about 100 MB.
pub const CALLS_AT_ONCE: usize = 8;

const INSTALL: &str = "install the AWS CLI, or export on another machine and give `purport import` the files";
/// The wait doubles each time, so a call is given up after a minute or two.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MOST_RETRIES: u32 = 7;
const THROTTLED: [&str; 5] =
    ["Throttl", "Rate exceeded", "TooManyRequests", "RequestLimitExceeded", "SlowDown"];
const SIGNED_OUT: [&str; 8] = [
    "locate credentials",
    "ExpiredToken",
    "has expired",
    "SSO ",
    "InvalidClientTokenId",
    "UnrecognizedClient",
    "SignatureDoesNotMatch",
    "AssumeRole",
];
/// Longer input goes in a file, since the system limits an argument's length.
const LONGEST_ARGUMENT: usize = 8_000;

/// The CLI, set to one profile and region.
#[derive(Debug, Clone)]
pub struct Aws {
    pub profile: Option<Text>,
    pub region: String,
}

/// One read from AWS, or one step of an Athena query.
pub struct Call<'a> {
    /// The service and the operation, such as `["glue", "get-tables"]`, and any flags.
    pub words: &'a [&'a str],
    /// Names go here, since the CLI would read an argument such as `-x` or `file://x` as something else.
    pub input: Option<&'a Value>,
}

fn command(profile: Option<&Text>) -> Command {
    let mut command = Command::new("aws");
    // Python would write in the console's code page on Windows.
    command.env("AWS_PAGER", "").env("AWS_CLI_AUTO_PROMPT", "off").env("AWS_CLI_OUTPUT_ENCODING", "UTF-8");
    command.env("PYTHONUTF8", "1");
    if let Some(profile) = profile {
        command.args(["--profile", profile]);
    }
    command
}

/// The region in the CLI's own settings.
pub fn configured_region(profile: Option<&Text>) -> Result<Option<String>> {
    let answer = run(command(profile).args(["configure", "get", "region"]), INSTALL)?;
    Ok(answer.ok().map(|text| text.trim().to_owned()).filter(|region| !region.is_empty()))
}

impl Aws {
    /// Returns the CLI's JSON, or `None` if AWS says that there is no such thing.
    pub fn text_if_found(&self, call: &Call<'_>) -> Result<Option<String>> {
        let mut command = command(self.profile.as_ref());
        command.args(["--region", &self.region, "--output", "json"]).args(call.words);
        // It is deleted when it is dropped, so it must outlive the calls.
        let mut input_file = None;
        match call.input.map(|input| ascii_json(&input.to_string())) {
            Some(input) if input.len() > LONGEST_ARGUMENT => {
                let written = tempfile::NamedTempFile::new()
                    .and_then(|mut file| file.write_all(input.as_bytes()).map(|()| file))
                    .map_err(|error| Error::new(format!("could not write a temporary file: {error}")))?;
                let path = input_file.insert(written).path().display();
                command.args(["--cli-input-json", &format!("file://{path}")]);
            }
            Some(input) => {
                command.args(["--cli-input-json", &input]);
            }
            None => {}
        }
        let mut retries = 0;
        loop {
            match run(&mut command, INSTALL)? {
                Ok(text) => return Ok(Some(text)),
                Err(said) if said.contains("EntityNotFoundException") => return Ok(None),
                Err(said) if retries < MOST_RETRIES && THROTTLED.iter().any(|sign| said.contains(sign)) => {
                    // Calls that were throttled together must not come back together.
                    let spread = 1.0 + f64::from(RandomState::new().hash_one(()) as u8) / 256.0;
                    std::thread::sleep((FIRST_WAIT * (1 << retries)).mul_f64(spread));
                    retries += 1;
                }
                Err(said) => return Err(self.explain(call, &said)),
            }
        }
    }

    pub fn text(&self, call: &Call<'_>) -> Result<String> {
        self.text_if_found(call)?.ok_or_else(|| self.explain(call, "EntityNotFoundException"))
    }

    pub fn json<T: DeserializeOwned>(&self, call: &Call<'_>) -> Result<T> {
        serde_json::from_str(&self.text(call)?).map_err(|error| {
            Error::new(format!(
                "`aws {}` gave an answer that cannot be read: {error}",
                call.words[..2].join(" ")
            ))
            .next("run it by hand, and see what it prints")
        })
    }

    fn explain(&self, call: &Call<'_>, said: &str) -> Error {
        let error = Error::new(format!("`aws {}` failed: {said}", call.words[..2].join(" ")));
        let profile =
            self.profile.as_ref().map(|name| format!(" --profile {}", shell_word(name))).unwrap_or_default();
        let has = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
        if has(&["config profile"]) {
            error.next(format!("run `aws configure{profile}`, or correct `profile` in purport.yaml"))
        } else if has(&SIGNED_OUT) || call.words[0] == "sts" {
            error.next(format!(
                "sign in with `aws sso login{profile}` or `aws configure{profile}`; in CI, check PURPORT_AWS_ROLE and the role's trust policy"
            ))
        } else if has(&THROTTLED) {
            error.next("AWS kept throttling the call; try again later")
        } else {
            error
        }
    }
}
