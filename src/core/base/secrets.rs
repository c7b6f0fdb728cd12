//! Finds the known shapes of a secret in text, and masks them, since git history cannot be cleaned afterwards.
//!
//! Masking a masked text changes nothing. So two texts can be compared by masking both, even if an older
//! release stored one of them with its secret.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex_lite::Regex;

/// Stands for a secret. The value behind it is unknown, and so differs from no other.
pub const MASK: &str = "****";

const SECRET_WORDS: [&str; 13] = [
    "password",
    "passwd",
    "pwd",
    "passphrase",
    "secret",
    "token",
    "credential",
    "apikey",
    "accesskey",
    "privatekey",
    "jaasconfig",
    "encryptionkey",
    "accountkey",
];

/// What follows these in a key is a column's name, which may hold any word.
const BEFORE_COLUMN_NAMES: [&str; 5] =
    ["projection.", "mapping.", "ion.", "write.metadata.metrics.column.", "write.parquet.bloom-filter-"];

/// The values of these parameters name columns or describe data, so a `token=` in them is no secret.
const DESCRIBING_DATA: [&str; 4] = ["columnMapping", "input.regex", "input.format", "grokPattern"];

fn names_a_column(key: &str) -> bool {
    BEFORE_COLUMN_NAMES.iter().any(|start| key.starts_with(start))
}

fn lower_case_letters(text: &str) -> String {
    text.chars().filter(char::is_ascii_alphabetic).map(|c| c.to_ascii_lowercase()).collect()
}

/// Whether the whole value of a parameter is a secret.
pub fn is_secret_key(key: &str) -> bool {
    if names_a_column(key) {
        return false;
    }
    let letters = lower_case_letters(key);
    SECRET_WORDS.iter().any(|word| letters.contains(word))
}

pub fn mask_parameter<'v>(key: &str, value: &'v str) -> Cow<'v, str> {
    if is_secret_key(key) {
        MASK.into()
    } else if names_a_column(key) || DESCRIBING_DATA.contains(&key) {
        mask_urls(value)
    } else {
        mask_text(value)
    }
}

/// A test makes sure that every pattern compiles.
fn regex(pattern: &str) -> Option<Regex> {
    Regex::new(pattern).ok()
}

/// Each has the text before the secret as its first group and the text after it as its second.
static IN_URLS: LazyLock<[Option<Regex>; 4]> = LazyLock::new(|| {
    [
        // user:password@host, where the password may hold an unescaped @
        r#"(://[^\s"/:@\[;?]*:)[^\s"/?;]+(@)"#,
        // The same with a slash, as in an S3 secret key; digits alone after the colon are a port.
        r#"(://[^\s"/:@\[;?]*:)(?:\d*[^\d\s"/?;,@*]|/)[^\s"@]*(@)"#,
        r#"(?i)(jdbc:oracle:\w+:[^\s"/@]+/)[^\s"]+(@)"#,
        r#"(?i)([?&;:][\w.-]*(?:password|passwd|pwd|secret|token|credential|signature|apikey|api_key)[\w.-]*=)(?:\{[^}]*\}|[^\s"&;\\]+)()"#,
    ]
    .map(regex)
});

/// Stored types hold what this made of whole queries, so new shapes belong in `mask_text`.
pub fn mask_urls(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    if text.contains(['@', '=']) && (text.contains("://") || text.contains("jdbc:")) {
        for pattern in IN_URLS.iter().flatten() {
            if let Cow::Owned(new) = pattern.replace_all(&masked, format!("${{1}}{MASK}${{2}}")) {
                masked = new.into();
            }
        }
    }
    masked
}

/// Secrets that show by their own form: the words that they start with, and a pattern whose first group
/// that matches is the secret.
const SHAPES: [(&[&str], &str); 16] = [
    // An AWS key id, which is often followed by its secret.
    (
        &["AKIA", "ASIA"],
        r"^(?:ASIAPACIFIC|((?:AKIA|ASIA)[A-Z0-9]{16}(?:[\s,:;/]{1,3}[A-Za-z0-9/+]{40})?)(?:\W|$))",
    ),
    (&["-----BEGIN"], r"^-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,6}-----((?:[\w\s+/=:,]|\\[nr]|-\w)+)"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], r"^((?:gh[pousr]|github_pat)_\w{30,})"),
    (&["glpat-"], r"^(glpat-[\w-]{20,})"),
    (&["xox"], r"^(xox[abeprs]-[\w-]{10,})"),
    (&["hooks.slack.com"], r"^hooks\.slack\.com/(?:services|workflows|triggers)/([\w/]{20,})"),
    (&["sk_live_", "rk_live_", "sk_test_"], r"^([sr]k_(?:live|test)_[A-Za-z0-9]{16,})"),
    (&["sk-"], r"^(sk-(?:(?:proj|ant)-[\w-]{32,}|[A-Za-z0-9]{32,}))"),
    (&["AIza"], r"^(AIza[\w-]{35})"),
    (&["dapi"], r"^(dapi[0-9a-f]{32})"),
    // A JSON web token.
    (&["eyJ"], r"^(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)"),
    (
        &["authorization", "bearer"],
        r#"^(?i:authorization\\?["']?\s*[:=]\s*\\?["']?(?:basic|bearer|token) +([\w.~+/=-]{6,})|bearer +[a-z]+(?:-[a-z]+)+(?:[\s.,]|$)|bearer +([\w.~+/=-]{20,}))"#,
    ),
    (&["identified by"], r#"^(?i:identified by) +(?:'([^'\n]+)'|"([^"\n]+)")"#),
    // A user and a password, as curl takes them.
    (&["-u ", "--user "], r#"^(?:-u|--user) +["']?[A-Za-z][\w.@-]*:([^\s"'$<{/\\][^\s"'\\]*)"#),
    (&["<password>", "<secret>"], r"^(?i:<(?:password|secret)>)([^<\n$][^<\n]*)</"),
    // The signature in an Azure address.
    (&["sig="], r"^sig=([\w%+/=]{20,})"),
];

/// A name that is given a secret ends in one of these.
const NAME_ENDINGS: [&str; 9] =
    ["password", "passwd", "pwd", "passphrase", "secret", "token", "credential", "credentials", "key"];

/// One search finds every place where a secret may start, so most texts meet no regular expression.
struct Finder {
    words: AhoCorasick,
    /// For each word, its place in `SHAPES`. The words after these are `NAME_ENDINGS`.
    shape_of_word: Vec<usize>,
}

static FINDER: LazyLock<Option<Finder>> = LazyLock::new(|| {
    let starts = SHAPES.iter().zip(0..).flat_map(|((words, _), at)| words.iter().map(move |it| (*it, at)));
    let (mut words, shape_of_word): (Vec<_>, Vec<_>) = starts.unzip();
    words.extend(NAME_ENDINGS);
    let words = AhoCorasick::builder().ascii_case_insensitive(true).build(words);
    Some(Finder { words: words.ok()?, shape_of_word })
});

static SHAPE_PATTERNS: LazyLock<[Option<Regex>; SHAPES.len()]> =
    LazyLock::new(|| SHAPES.map(|(_, pattern)| regex(pattern)));

/// `user:password@tcp(host)`, which has no scheme.
static IN_GO_ADDRESS: LazyLock<Option<Regex>> = LazyLock::new(|| regex(r#"(\w:)[^\s"'/]+(@tcp\()"#));

/// For prose, connection strings and JSON alike. For SQL, see `mask_sql`.
pub fn mask_text(text: &str) -> Cow<'_, str> {
    let Some(finder) = &*FINDER else { return MASK.into() };
    let mut text = mask_urls(text);
    if let Some(pattern) = IN_GO_ADDRESS.as_ref().filter(|_| text.contains("@tcp(")) {
        text = pattern.replace_all(&text, format!("${{1}}{MASK}${{2}}")).into_owned().into();
    }
    let mut secrets: Vec<Range<usize>> = Vec::new();
    for found in finder.words.find_overlapping_iter(text.as_ref()) {
        if secrets.last().is_some_and(|last| found.start() < last.end) {
            continue;
        }
        secrets.extend(match finder.shape_of_word.get(found.pattern().as_usize()) {
            Some(shape) => shaped_secret(&text, found.start(), *shape),
            None => assigned_secret(&text, found.end()),
        });
    }
    if secrets.is_empty() {
        return text;
    }
    with_replacements(&text, secrets.into_iter().map(|range| (range, MASK))).into()
}

/// The ranges must be in order, and must not overlap.
pub fn with_replacements(
    text: &str,
    replacements: impl IntoIterator<Item = (Range<usize>, impl AsRef<str>)>,
) -> String {
    let (mut result, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, new) in replacements {
        result += &text[copied..range.start];
        result += new.as_ref();
        copied = range.end;
    }
    result + &text[copied..]
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_.-".contains(c)
}

fn shaped_secret(text: &str, start: usize, shape: usize) -> Option<Range<usize>> {
    let before = &text[..start];
    let starts_a_word = !before.ends_with(is_in_name) || before.ends_with("\\n");
    if !starts_a_word {
        return None;
    }
    let groups = SHAPE_PATTERNS[shape].as_ref()?.captures(&text[start..])?;
    let secret = groups.iter().skip(1).flatten().next()?;
    Some(start + secret.start()..start + secret.end())
}

/// What follows a name: the quote that closes it, the sign, and the value in quotes, in braces or bare.
/// In JSON that stands inside JSON, each quote has backslashes before it.
static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    regex(concat!(
        r#"^(?:(?<quote>\\*["'])|\*\*)?(?<sign> *(?:=>|=|:) *| +)"#,
        r#"(?:"(?<a>(?:[^"\\\n]|\\.)+)"|\\+"(?<b>[^"\n]*[^"\\\n])\\+"|'(?<c>[^'\n]+)'|\{(?<braced>[^{}\n]+)\}"#,
        r#"|(?<bare>[^\s"'\\;&]*[^\s"'\\;&,.)}\]%]))"#
    ))
});

/// The value that is given to the name that ends at `name_end`, if that name stands for a secret.
fn assigned_secret(text: &str, name_end: usize) -> Option<Range<usize>> {
    const LONGEST_NAME: usize = 100;
    let (before, after) = text.split_at(name_end);
    if !after.starts_with(['=', ':', ' ', '"', '\'', '\\', '*']) {
        return None;
    }
    let length = before.chars().rev().take(LONGEST_NAME).take_while(|c| is_in_name(*c)).count();
    let (before, name) = before.split_at(name_end - length);
    let letters = lower_case_letters(name);
    let is_secret_name =
        SECRET_WORDS.iter().chain(&["credentials", "secretkey"]).any(|it| letters.ends_with(it));
    // After a slash, `token=abc` is a partition's folder. After a colon, `secret:abc` is the end of an ARN.
    if !is_secret_name || before.ends_with('/') || (before.ends_with(':') && after.starts_with(':')) {
        return None;
    }
    let groups = ASSIGNMENT.as_ref()?.captures(after)?;
    let quoted = ["a", "b", "c"].iter().find_map(|group| groups.name(group));
    let value = quoted.or(groups.name("bare")).or(groups.name("braced"))?;
    let (sign, is_name_quoted) = (&groups["sign"], groups.name("quote").is_some());
    let is_secret = match sign.trim() {
        _ if is_placeholder(value.as_str()) => false,
        // A ticker, as in `token=ETH`.
        _ if letters == "token" && value.len() <= 5 && !value.as_str().contains(char::is_lowercase) => false,
        "=" if sign == "=" => true,
        // `--password hunter2`, or SQL's `PASSWORD 'hunter2'`.
        "" if name.starts_with("--") => !value.as_str().starts_with('-'),
        "" => !is_name_quoted && quoted.is_some() && looks_generated(value.as_str()),
        _ if quoted.is_some() && (is_name_quoted || sign.contains('=')) => true,
        _ if quoted.is_some() && letters.contains("pass") && value.len() >= 10 => true,
        // Types have colons, as in `struct<password:string,line1:string>`.
        _ if sign == ":" && value.as_str().contains([':', '<', '>']) => false,
        // Prose has colons too, as in "password: the hash that the shop keeps".
        _ => groups.name("braced").is_none() && looks_generated(value.as_str()),
    };
    let rest = if groups.name("bare").is_some() { after_ampersand(&after[value.end()..]) } else { 0 };
    is_secret.then(|| name_end + value.start()..name_end + value.end() + rest)
}

/// How far a value goes on into `rest`. An ampersand ends it only if another parameter follows.
fn after_ampersand(rest: &str) -> usize {
    let length = rest.find(|c: char| c.is_whitespace() || "\"'\\;=".contains(c)).unwrap_or(rest.len());
    match rest.starts_with('&') {
        true if rest[length..].starts_with(['=', ';']) => rest[..length].rfind('&').unwrap_or(0),
        true => length,
        false => 0,
    }
}

/// A variable, a group of a regular expression or a flag's value stands where a secret would.
fn is_placeholder(value: &str) -> bool {
    ["${", "{{", "%{", "%s", "%(", "<", "(", "[", "=", "?"].iter().any(|start| value.starts_with(start))
        || value.chars().all(|c| c == '*')
        || ["true", "false", "null", "none", "yes", "no", "0", "1"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(value))
}

/// Letters and digits together, in a word that is not the name of an algorithm, an encoding or a type.
pub fn looks_generated(value: &str) -> bool {
    static TECHNICAL: LazyLock<Option<Regex>> = LazyLock::new(|| {
        regex(concat!(
            r"^(?i:\d+-?[a-z]+(?:-[a-z]+)*$|hmac|sha-?\d|md5|base\d|argon2|pbkdf2|aes-?\d|rsa-?\d|[hre]s256|",
            r"[eb][re][cp]-?\d+$|utf-?\d|oauth|uuid|iso-?\d|rfc-?\d|u?int\d|(?:var)?char\(|decimal\(|\w+://|arn:)"
        ))
    });
    value.len() >= 6
        && value.contains(|c: char| c.is_ascii_digit())
        && value.contains(|c: char| c.is_ascii_alphabetic())
        && !value.contains(' ')
        && !TECHNICAL.as_ref().is_some_and(|pattern| pattern.is_match(value))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[track_caller]
    fn assert_masks(cases: &[(&str, &str)]) {
        for (text, expected) in cases {
            assert_eq!(mask_text(text), *expected);
            assert_eq!(mask_text(expected), *expected);
        }
    }

    #[test]
    fn every_pattern_compiles() {
        assert!(
            IN_URLS
                .iter()
                .chain(&*SHAPE_PATTERNS)
                .chain([&*ASSIGNMENT, &*IN_GO_ADDRESS])
                .all(Option::is_some)
        );
    }

    #[test]
    fn a_column_name_in_a_key_is_no_secret() {
        for key in ["encryption_key", "fs.azure.account.key.lake.dfs.core.windows.net", "jdbc.Password"] {
            assert!(is_secret_key(key), "{key}");
        }
        for key in ["projection.token_kind.values", "mapping.access_key_id", "hashKey"] {
            assert!(!is_secret_key(key), "{key}");
        }
        assert_eq!(mask_parameter("columnMapping", "token=Token,id=Id"), "token=Token,id=Id");
    }

    #[test]
    fn passwords_in_urls_are_masked() {
        assert_masks(&[
            ("postgres://etl:p@ss@db:5432/shop", "postgres://etl:****@db:5432/shop"),
            ("redis://:1234@cache", "redis://:****@cache"),
            ("s3n://KEY:ab/c+d@bucket/x", "s3n://KEY:****@bucket/x"),
            (
                "jdbc:mysql://db/shop?user=a&password=b&ssl=1",
                "jdbc:mysql://db/shop?user=a&password=****&ssl=1",
            ),
            (
                "jdbc:sqlserver://db:1433;user=a@b;PWD={x;y};z=1",
                "jdbc:sqlserver://db:1433;user=a@b;PWD=****;z=1",
            ),
            ("jdbc:oracle:thin:etl/tiger@db:1521", "jdbc:oracle:thin:etl/****@db:1521"),
            (
                "https://a.example/c?sv=1&sig=aaaaaaaaaabbbbbbbbbb%3D&x=1",
                "https://a.example/c?sv=1&sig=****&x=1",
            ),
        ]);
    }

    #[test]
    fn a_value_that_is_given_to_a_secret_name_is_masked() {
        assert_masks(&[
            ("Loaded with aws_secret_access_key=ab/c+d.", "Loaded with aws_secret_access_key=****."),
            ("aws_secret_access_key = ab/c+d12", "aws_secret_access_key = ****"),
            ("Server=db;Uid=etl;Password=tiger;", "Server=db;Uid=etl;Password=****;"),
            ("Driver=x;PWD={a;b};z=1", "Driver=x;PWD={****};z=1"),
            ("(host=db password=tiger)", "(host=db password=****)"),
            (r#"{"user":"etl","password":"ti\"ger"}"#, r#"{"user":"etl","password":"****"}"#),
            (r#"{\"apiKey\": \"tiger\"}"#, r#"{\"apiKey\": \"****\"}"#),
            ("{'client_secret': 'two words'}", "{'client_secret': '****'}"),
            ("password = 'tiger'", "password = '****'"),
            ("Log in as etl, password: hunter2", "Log in as etl, password: ****"),
            ("sqoop --password tiger --table t", "sqoop --password **** --table t"),
            ("CREATE USER etl IDENTIFIED BY 'tiger'", "CREATE USER etl IDENTIFIED BY '****'"),
            ("password:hunter2, **Password**: hunter2", "password:****, **Password**: ****"),
            ("password=a&b&user=etl pwd=c&d", "password=****&user=etl pwd=****"),
            ("password: 'correct horse'", "password: '****'"),
            ("etl:tiger@tcp(db:3306)/shop", "etl:****@tcp(db:3306)/shop"),
            ("curl -u etl:tiger host", "curl -u etl:**** host"),
            ("<password>tiger</password>", "<password>****</password>"),
            ("%token=ab12cd%", "%token=****%"),
            ("Authorization: Basic ZXRsOnRpZ2Vy", "Authorization: Basic ****"),
        ]);
    }

    #[test]
    fn keys_and_tokens_are_masked_by_their_form() {
        // Built here, so that no scanner takes this file for a leak.
        let filled = |start: &str, length: usize| format!("{start}{}", "A1".repeat(length / 2));
        for secret in [
            filled("AKIA", 16),
            format!("{} / {}", filled("ASIA", 16), filled("", 40)),
            filled("ghp_", 36),
            filled("glpat-", 20),
            filled("xoxb-", 20),
            filled("sk_live_", 24),
            format!("{}.{}.x", filled("eyJ", 10), filled("eyJ", 10)),
        ] {
            assert_masks(&[(&format!("use {secret}, then"), "use ****, then")]);
        }
        let pem = |body: &str| format!("-----BEGIN RSA {0}-----{body}-----END RSA {0}-----", "PRIVATE KEY");
        assert_masks(&[(&pem("\nab+/\ncd==\n"), &pem(MASK))]);
    }

    #[test]
    fn prose_locations_and_schemas_are_left_alone() {
        for text in [
            "password reset date",
            "Password: the hash that the shop keeps",
            "password: sha256 of the salted text",
            "token: 32-character id",
            "The secret 'santa' draw",
            "has_password=true, token_type=Bearer, sort key=day",
            "password=${DB_PASSWORD} or token=<your token>",
            "the bearer of the card",
            "Bearer instruments-and-securities held in ASIAPACIFICSOUTHEAST",
            "Token: ERC-20 address, as in token=ETH",
            "arn:aws:secretsmanager:eu-west-1:1:secret:shop-AbC123",
            "struct<password:string,line1:string>",
            "struct<token:decimal(10,2),password:string>",
            r#"{"name":"password","type":"string"}"#,
            "s3://lake/token=abc/dt=1",
            "s3://lake/a:b@c/",
            "hdfs://nn:8020/user/a@b",
            "https://a@host/x",
            "https://shop.example/u?token=",
        ] {
            assert_eq!(mask_text(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::core::seeded(2000))]

        #[test]
        fn masking_twice_is_masking_once(
            text in r#"(password|token|--pwd|a://|Bearer|[ =:'"\\;&?@{}.é%]|ab12cd|x){0,12}"#
        ) {
            let once = mask_text(&text);
            prop_assert_eq!(mask_text(&once), once.as_ref());
        }
    }
}
