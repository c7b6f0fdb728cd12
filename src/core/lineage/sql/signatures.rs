//! The types that Trino's operators and common functions take and give.

use std::sync::LazyLock;

use foldhash::HashMap;
use itertools::Itertools;

use super::sql_type::SqlType;

/// Each line has names and then their forms. A form is its parameters, without any lambda, and then its result.
/// `…` repeats a parameter, and `?` makes it optional. `takes` and `result` say what the other words mean.
const SIGNATURES: &str = "
    + : number number > common | time interval > first | interval time > last | interval interval > first
    - : number number > common | number > first | time interval > first | time time > interval | interval… > first
    * : number number > common | interval number > first | number interval > last
    / : number number > common | interval number > first
    % mod : number number > common
    and or not bool_and bool_or every : boolean… > boolean
    like : text text text? > boolean
    concat : text… > text | binary… > binary | array > any | array any… > any | any array… > any
    concat_ws : text text… > text | text array > text
    lower upper ltrim rtrim trim : text > first | text text > text
    substr substring : text integer integer? > first | binary integer integer? > binary
    length : text > bigint | binary > bigint
    reverse : text > first | binary > binary | array > first
    replace translate : text text text? > text
    lpad rpad : text integer text > text | binary integer binary > binary
    split : text text integer? > texts
    split_part : text text integer > first
    strpos position levenshtein_distance hamming_distance regexp_count : text text integer? > bigint
    starts_with regexp_like : text text > boolean
    regexp_extract : text text integer? > first
    regexp_replace : text text text? > text
    regexp_extract_all regexp_split : text text integer? > texts
    split_to_map split_to_multimap : text text text > any
    url_decode url_encode soundex normalize : text > text
    url_extract_host url_extract_path url_extract_query url_extract_protocol url_extract_fragment : text > first
    url_extract_parameter : text text > first
    format : text any… > text
    listagg : text text? > text
    chr : integer > text
    to_utf8 : text > binary
    from_hex from_base64 : text > binary | binary > binary
    from_utf8 to_hex to_base64 : binary > text
    md5 sha1 sha256 sha512 xxhash64 murmur3 : binary > binary
    hmac_md5 hmac_sha1 hmac_sha256 hmac_sha512 : binary binary > binary
    crc32 : binary > bigint
    abs : number > first
    ceil ceiling floor sign : number > common
    round truncate : number integer? > rounded
    sqrt cbrt exp ln log2 log10 sin cos tan asin acos atan degrees radians : number > double
    power pow log atan2 : number number > double
    corr covar_pop covar_samp : number number > any
    stddev stddev_pop stddev_samp variance var_pop var_samp : number > double
    is_nan is_finite is_infinite : number > boolean
    bitwise_and bitwise_or bitwise_xor : integer integer > bigint
    sum : amount > sum
    avg : amount > average
    approx_percentile : number any… > any
    count approx_distinct : any… > bigint | > bigint
    count_if : boolean > bigint
    min max : ordered > first | ordered integer > any
    min_by max_by : any ordered > first | any ordered integer > any
    arbitrary any_value first_value last_value try : any > first
    nth_value : any integer > first
    lag lead : any integer? > first | any integer any > any
    row_number rank dense_rank : > bigint
    ntile : integer > bigint
    percent_rank cume_dist : > double
    now : > timestamp
    date : text > date | time > date
    last_day_of_month : time > date
    from_iso8601_date : text > date
    from_iso8601_timestamp : text > timestamp
    date_parse parse_datetime : text text > timestamp
    date_format format_datetime : time text > text
    to_iso8601 : time > text
    to_unixtime : time > double
    from_unixtime : number any… > timestamp | number > timestamp
    at_timezone with_timezone : time any > timestamp
    date_trunc : text time > last
    date_add : text integer time > last
    date_diff : text time time > bigint
    extract year quarter month week day hour minute second millisecond : time > bigint | interval > bigint
    day_of_week dow day_of_month day_of_year doy week_of_year year_of_week yow : time > bigint | interval > bigint
    json_value json_query json_exists : text any… > any | binary any… > any | json any… > any
    json_parse : text > json
    json_format : json > text
    json_extract : text any > json | json any > json
    json_extract_scalar : text any > text | json any > text
    json_array_length json_size : text any? > bigint | json any? > bigint
    cardinality : array > bigint | map > bigint
    contains : array any > boolean | text unknown > boolean
    array_position : array any > bigint
    array_join : array text text? > text
    array_min array_max : array > item
    array_distinct array_sort shuffle filter : array > first
    sequence : integer integer integer? > any | time time any? > any
    slice : array integer integer > first
    array_union array_intersect array_except arrays_overlap zip_with : array array > any
    flatten transform zip : array… > any
    reduce array_remove : array any > any
    any_match all_match none_match : array > boolean
    map_keys map_values map_entries transform_keys transform_values map_concat : map… > any
    map_filter : map > first
";

struct Form {
    parameters: Vec<&'static str>,
    result: &'static str,
}

static FORMS: LazyLock<HashMap<&str, Vec<Form>>> = LazyLock::new(|| {
    let mut all = HashMap::default();
    for (names, forms) in SIGNATURES.lines().filter_map(|line| line.split_once(" : ")) {
        for name in names.split_whitespace() {
            let forms = forms.split('|').filter_map(|form| form.split_once('>'));
            let form = |(parameters, result): (&'static str, &'static str)| Form {
                parameters: parameters.split_whitespace().collect(),
                result: result.trim(),
            };
            all.insert(name, forms.map(form).collect());
        }
    }
    all
});

impl Form {
    /// The parameter for each of `count` arguments. Returns `None` if it takes another number of them.
    fn parameters_for(&self, count: usize) -> Option<impl Iterator<Item = &'static str>> {
        let required = self.parameters.iter().filter(|it| !it.ends_with('?')).count();
        let repeated = self.parameters.last().filter(|it| it.ends_with('…'));
        let fits = required <= count && (count <= self.parameters.len() || repeated.is_some());
        let all = self.parameters.iter().chain(repeated.into_iter().cycle());
        fits.then(|| all.take(count).map(|parameter| parameter.trim_end_matches(['?', '…'])))
    }
}

fn takes(parameter: &str, given: &SqlType) -> bool {
    use SqlType as T;
    given.is_open()
        || match parameter {
            "boolean" => *given == T::Boolean,
            "integer" => matches!(given, T::Integer { .. }),
            "number" => given.is_number(),
            "amount" => given.is_number() || *given == T::Interval,
            "text" => matches!(given, T::Text(_)),
            "binary" => *given == T::Binary,
            "time" => given.is_point_in_time(),
            "interval" => *given == T::Interval,
            "json" => *given == T::Json,
            "array" => matches!(given, T::Array(_)),
            "map" => matches!(given, T::Map(..)),
            "ordered" => given.has_order(),
            other => other == "any",
        }
}

fn result(word: &str, given: &[&SqlType]) -> SqlType {
    use SqlType as T;
    let first = given.first().copied().cloned().unwrap_or_default();
    match (word, first) {
        ("first", first) => first,
        ("last", _) => given.last().copied().cloned().unwrap_or_default(),
        ("common", first) => match given.iter().try_fold(first, |common, next| common.common(next)) {
            Some(T::Decimal(_)) => T::Decimal(None),
            common => common.unwrap_or_default(),
        },
        ("rounded", T::Decimal(_)) => T::Decimal(None),
        ("sum", T::Integer { .. }) => T::BIGINT,
        ("sum", T::Decimal(digits)) => T::Decimal(digits.map(|(_, scale)| (38, scale))),
        ("average", T::Integer { .. }) => T::Double,
        ("rounded" | "sum" | "average", first) => first,
        ("item", T::Array(items)) => T::clone(&items),
        ("text", _) => T::Text(None),
        ("texts", _) => T::Array(T::Text(None).into()),
        ("interval", _) => T::Interval,
        (name, _) => T::named(name),
    }
}

/// The type of a call's result, which is `Unknown` for a function or a number of arguments that is not listed.
/// Returns `None` if Trino refuses the call.
pub fn result_of(function: &str, given: &[&SqlType]) -> Option<SqlType> {
    let (mut is_listed, mut results) = (false, Vec::new());
    for form in FORMS.get(function).into_iter().flatten() {
        let Some(parameters) = form.parameters_for(given.len()) else { continue };
        is_listed = true;
        if parameters.zip(given).all(|(parameter, given)| takes(parameter, given)) {
            results.push(result(form.result, given));
        }
    }
    (!is_listed || !results.is_empty()).then(|| results.into_iter().all_equal_value().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_of_a_signature_has_a_meaning() {
        let [array, map] =
            [SqlType::Array(SqlType::Date.into()), SqlType::Map(SqlType::Date.into(), SqlType::Date.into())];
        let named = ["boolean", "bigint", "varchar", "varbinary", "date", "json"].map(SqlType::named);
        let samples = Vec::from_iter(named.into_iter().chain([SqlType::Interval, array.clone(), map]));
        for (name, form) in FORMS.iter().flat_map(|(name, forms)| forms.iter().map(move |form| (name, form)))
        {
            for parameter in form.parameters_for(form.parameters.len()).unwrap() {
                assert!(
                    parameter == "unknown" || samples.iter().any(|it| takes(parameter, it)),
                    "{name}: {parameter}"
                );
            }
            assert!(form.result == "any" || result(form.result, &[&array]) != SqlType::Unknown, "{name}");
        }
    }
}
