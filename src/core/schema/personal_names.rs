//! Guesses from a field's name whether it holds personal data.
//!
//! The last word says what a field is: `billing_email` is an address, and `email_sent_count` is a count.
//! Glue lower-cases column names, so the letters are compared without the breaks between words.

use std::sync::LazyLock;

use super::hive::{HiveType, Primitive, TypeFamily};

use crate::core::base::subject::Step;

const BIRTH_DATE: &str = "a birth date";
const NAME: &str = "a person's name";
const CARD: &str = "a card or account number";
const ADDRESS: &str = "a postal address";

/// What a name stands for if it ends in one of these. One of four letters or fewer, and one of `WHOLE_WORDS`, must be
/// a whole word.
const ENDINGS: [(&str, &[&str]); 8] = [
    ("an email address", &["email", "emailaddress", "emailaddr", "emailid", "mailaddress", "mail"]),
    ("a phone number", &["phone", "mobile", "msisdn", "fax", "tel", "cellnumber", "cellno", "phn"]),
    (
        "an IP address",
        &[
            "ip",
            "ipv",
            "ipaddress",
            "ipaddr",
            "ipvaddress",
            "clientip",
            "sourceip",
            "remoteip",
            "userip",
            "requestip",
            "requesterip",
            "callerip",
            "customerip",
            "visitorip",
            "loginip",
            "signupip",
            "lastip",
            "srcip",
            "dstip",
            "destip",
            "ipsignup",
            "remoteaddr",
            "srcaddr",
            "dstaddr",
            "macaddress",
        ],
    ),
    (BIRTH_DATE, &["dob", "birthday", "birthdate", "birthdt", "birthyear", "ofbirth", "bornon", "bornat"]),
    (
        "a national id",
        &[
            "ssn",
            "nino",
            "cpf",
            "passport",
            "passportid",
            "nationalid",
            "nationalinsurance",
            "socialsecurity",
            "taxid",
            "taxnumber",
            "aadhaar",
            "driverslicense",
            "driverlicense",
            "drivinglicence",
        ],
    ),
    (
        CARD,
        &[
            "cardnumber",
            "cardnum",
            "cardno",
            "creditcard",
            "ccnumber",
            "ccnum",
            "cvv",
            "ccn",
            "routingnumber",
            "iban",
            "accountnumber",
            "accountnum",
            "accountno",
            "acctnumber",
            "acctnum",
            "acctno",
            "bankaccount",
        ],
    ),
    (
        NAME,
        &[
            "firstname",
            "lastname",
            "middlename",
            "givenname",
            "familyname",
            "fullname",
            "maidenname",
            "nickname",
            "surname",
            "forename",
            "legalname",
            "fname",
            "lname",
            "mname",
        ],
    ),
    (
        ADDRESS,
        &[
            "address",
            "addr",
            "street",
            "streetname",
            "housenumber",
            "postcode",
            "postalcode",
            "zipcode",
            "zip",
        ],
    ),
];

/// Other names end in these by chance, as `modelname` and `platformname` do.
const WHOLE_WORDS: [&str; 3] = ["fname", "lname", "mname"];
/// The usual short forms of a last word, each with the word that it stands for.
const SHORT_FORMS: [(&str, &str); 5] =
    [("nm", "name"), ("nme", "name"), ("nbr", "number"), ("cd", "code"), ("adr", "address")];
/// These end like a personal name, and are not one.
const INNOCENT: [&str; 14] = [
    "iphone",
    "smartphone",
    "microphone",
    "headphone",
    "automobile",
    "memoryaddress",
    "contractaddress",
    "webaddress",
    "urladdress",
    "serveraddress",
    "hostaddress",
    "tablefullname",
    "repofullname",
    "repositoryfullname",
];
/// A name that begins with one of these words holds a number or a flag.
const MEASURES: [&str; 9] = ["is", "has", "num", "n", "count", "cnt", "total", "avg", "pct"];
/// These may follow the word that says what a field is.
const QUALIFIERS: [&str; 19] = [
    "number",
    "num",
    "no",
    "nr",
    "line",
    "hash",
    "hashed",
    "raw",
    "text",
    "value",
    "list",
    "home",
    "work",
    "primary",
    "secondary",
    "billing",
    "shipping",
    "es",
    "s",
];
/// Their `name` is a person's.
const PEOPLE: [&str; 31] = [
    "cust",
    "emp",
    "payer",
    "payee",
    "login",
    "billingdetail",
    "customer",
    "user",
    "contact",
    "employee",
    "patient",
    "person",
    "people",
    "member",
    "client",
    "recipient",
    "sender",
    "holder",
    "buyer",
    "passenger",
    "student",
    "driver",
    "guest",
    "author",
    "subscriber",
    "applicant",
    "staff",
    "shipto",
    "billto",
    "visitor",
    "profile",
];

/// Each ending and what it stands for, by its last letter, since every field of every table is looked up.
static ENDINGS_BY_LETTER: LazyLock<[Vec<(&str, &str)>; 26]> = LazyLock::new(|| {
    std::array::from_fn(|letter| {
        let all =
            ENDINGS.iter().flat_map(|(what, endings)| endings.iter().map(move |ending| (*ending, *what)));
        all.filter(|(ending, _)| last_letter(ending.as_bytes()) == Some(letter)).collect()
    })
});

/// Its place in the alphabet.
fn last_letter(letters: &[u8]) -> Option<usize> {
    letters.last().map(|letter| usize::from(letter - b'a'))
}

/// Like `strip_suffix`. Nearly all words differ in their last letters, which this compares first.
fn without_ending<'l>(letters: &'l [u8], word: &str) -> Option<&'l [u8]> {
    let (rest, end) = letters.split_at(letters.len().checked_sub(word.len())?);
    end.iter().rev().eq(word.as_bytes().iter().rev()).then_some(rest)
}

/// Only the last bytes of a longer name are looked at.
const LONGEST_NAME: usize = 128;

/// A name's letters in lower case, and where its words begin.
struct Letters {
    buffer: [u8; LONGEST_NAME],
    length: usize,
    /// One bit for each letter.
    starts: u128,
}

impl Letters {
    fn of(name: &str) -> Self {
        let (mut letters, mut previous) = (Self { buffer: [0; LONGEST_NAME], length: 0, starts: 0 }, b' ');
        for &byte in &name.as_bytes()[name.len().saturating_sub(LONGEST_NAME)..] {
            if byte.is_ascii_alphabetic() {
                let is_start = !previous.is_ascii_alphabetic()
                    || (byte.is_ascii_uppercase() && previous.is_ascii_lowercase());
                letters.starts |= u128::from(is_start) << letters.length;
                letters.buffer[letters.length] = byte.to_ascii_lowercase();
                letters.length += 1;
            }
            previous = byte;
        }
        letters.spell_out();
        letters
    }

    /// Makes `first_nm` read as `first_name`.
    fn spell_out(&mut self) {
        for (short, word) in SHORT_FORMS {
            if let Some(start) = without_ending(self.text(), short).map(<[u8]>::len)
                && let Some(room) = self.buffer.get_mut(start..start + word.len())
            {
                room.copy_from_slice(word.as_bytes());
                self.length = start + word.len();
                return;
            }
        }
    }

    fn text(&self) -> &[u8] {
        &self.buffer[..self.length]
    }

    fn starts_word(&self, place: usize) -> bool {
        self.starts >> place & 1 == 1
    }

    fn is_measure(&self) -> bool {
        MEASURES.iter().any(|word| self.text().starts_with(word.as_bytes()) && self.starts_word(word.len()))
    }

    /// `holder` is the table or the struct that the field is in.
    fn meaning(&self, holder: &str) -> Option<&'static str> {
        let mut head = self.text();
        let ends_in_any =
            |letters: &[u8], words: &[&str]| words.iter().any(|word| letters.ends_with(word.as_bytes()));
        loop {
            let is_ending = |ending: &str| {
                without_ending(head, ending).is_some_and(|rest| {
                    (ending.len() > 4 && !WHOLE_WORDS.contains(&ending)) || self.starts_word(rest.len())
                })
            };
            if let Some((_, what)) =
                ENDINGS_BY_LETTER[last_letter(head)?].iter().find(|(ending, _)| is_ending(ending))
            {
                return (!ends_in_any(head, &INNOCENT) && !self.is_measure()).then_some(what);
            }
            if let Some(whose) = without_ending(head, "name") {
                let holder = Self::of(holder);
                // The name on a parcel or a card is a person's, though a `shipping_name` may be a carrier's.
                if whose.is_empty() && (holder.text().ends_with(b"shipping") || holder.text() == b"card") {
                    return Some(NAME);
                }
                let mut whose = if whose.is_empty() { holder.text() } else { whose };
                for filler in ["display", "s"] {
                    while let Some(rest) = without_ending(whose, filler) {
                        whose = rest;
                    }
                }
                let is_person = ends_in_any(whose, &PEOPLE) && !whose.ends_with(b"temp");
                return (is_person && !self.is_measure()).then_some(NAME);
            }
            head = QUALIFIERS.iter().find_map(|word| without_ending(head, word))?;
        }
    }
}

/// Why the field at `inner` of the column looks personal. A struct never does: its members do.
pub fn why_personal(table: &str, column: &str, inner: &[Step], hive_type: &HiveType) -> Option<String> {
    let family = match hive_type {
        HiveType::Array(items) | HiveType::Set(items) | HiveType::Map(_, items) => {
            return why_personal(table, column, inner, items);
        }
        HiveType::Struct(_) | HiveType::Primitive(Primitive::Boolean | Primitive::Float) => return None,
        _ => hive_type.primitive().and_then(Primitive::family),
    };
    let mut names =
        inner.iter().rev().filter_map(Step::name).map(|name| name.as_str()).chain([column, table]);
    let (name, holder) = (names.next()?, names.next()?);
    // Its digit is what tells it from any other `last`.
    let is_last_digits =
        name.get(name.len().saturating_sub(5)..).is_some_and(|end| end.eq_ignore_ascii_case("last4"));
    if let Some(what) = Letters::of(name).meaning(holder).or(is_last_digits.then_some(CARD)) {
        let fits = match family {
            Some(TypeFamily::Temporal) => what == BIRTH_DATE,
            Some(TypeFamily::Number) => what != NAME && !what.contains("email"),
            _ => true,
        };
        return fits.then(|| format!("its name suggests {what}"));
    }
    let around = names
        .next()
        .and_then(|outer| Letters::of(holder).meaning(outer))
        .filter(|_| family == Some(TypeFamily::Text))?;
    Some(format!("it is inside `{holder}`, whose name suggests {around}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::core::testing::subject;

    fn looks_personal(field: &str, hive_type: &str) -> bool {
        let field = subject(&format!("db.{field}"));
        let (table, column) = (field.table().unwrap().table, field.column().unwrap().clone());
        why_personal(table.as_str(), column.as_str(), field.inner(), &HiveType::parse(hive_type)).is_some()
    }

    #[test]
    fn personal_names_are_found_in_any_case_style() {
        let names = "email e_mail billing_email_address s.userEmail useremail emails phone_number_2 mobileno s.firstName last_name \
            customer_name username address_line1 postal_code zip dob date_of_birth ssn passport_number national_id ip s.clientIP \
            sourceipaddress ipv4 card_number iban s.accountNumber email_hash address.city ship_to.name fname s.LNAME \
            cust_fname first_nm last_nm cust_nm phone_nbr acct_nbr postal_cd requestip card_last4 shipping.name";
        for name in names.split_whitespace() {
            assert!(looks_personal(&format!("t.{name}"), "string"), "{name}");
        }
        assert!(looks_personal("customers.name", "string") && looks_personal("t.birth_date", "date"));
    }

    #[test]
    fn names_that_only_mention_something_personal_are_not() {
        let names = "table_name name product_name hostname file_name email_sent_count email_domain num_emails has_phone membership \
            description tip ship hotel account_id address_id order_number iphone memory_address status modelname colname platformname \
            pdfname temp_name table_nm order_nbr status_cd shipping_name relationship";
        for name in names.split_whitespace() {
            assert!(!looks_personal(&format!("products.{name}"), "string"), "{name}");
        }
        for (name, hive_type) in [("email", "boolean"), ("last_email", "timestamp"), ("emails", "int")] {
            assert!(!looks_personal(&format!("t.{name}"), hive_type), "{name}");
        }
    }
}
