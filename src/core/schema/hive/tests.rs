use proptest::prelude::*;

use super::*;
use crate::core::base::name::Name;
use crate::core::base::subject::Path;
use crate::core::seeded;

fn inner_fields(text: &str) -> Vec<String> {
    HiveType::parse(text)
        .inner_fields()
        .iter()
        .map(|(path, inner)| format!("{} {inner}", Path(path)))
        .collect()
}

#[test]
fn respellings_are_the_same_type() {
    for (a, b) in [
        ("INTEGER", "int"),
        ("decimal", "Decimal( 10 , 0 )"),
        ("numeric(12)", "decimal(12,0)"),
        ("double  precision", "double"),
        ("list<long>", "array < bigint >"),
        ("STRUCT< `userid`: STRING, n: INT >", "struct<userId:string,n:int>"),
        (r"struct<a\:b:int>", "struct<a:b:int>"),
        (
            "struct<a:int NOT NULL COMMENT 'x: y, <z>',b:array<int> not null comment \"it's\">",
            "struct<a:int,b:array<int>>",
        ),
        ("struct<a:int COMMENT 'the owner's id',b:int>", "struct<a:int,b:int>"),
    ] {
        assert_eq!(HiveType::parse(a), HiveType::parse(b), "{a}");
        assert!(!matches!(HiveType::parse(a), HiveType::Unparsed(_)), "{a}");
    }
}

#[test]
fn odd_member_names_are_read() {
    assert_eq!(
        inner_fields(
            "struct<first name:int,price (usd):decimal(9,2),$d:map<int,struct<2fa:int>>,`a,b`:int,x.y:int>"
        ),
        [
            "`first name` int",
            "`price (usd)` decimal(9,2)",
            "$d map<int,struct<2fa:int>>",
            "$d{}.2fa int",
            "a,b int",
            "`x.y` int"
        ]
    );
    assert_eq!(inner_fields("struct<id:int,ID:string>"), ["id int"]);
    assert_eq!(inner_fields("struct<smile :):int,(:int>"), ["`smile :)` int", "( int"]);
}

#[test]
fn damage_spoils_as_little_as_it_can() {
    assert_eq!(inner_fields("struct<a:geo<x,y>,b:int>"), ["a geo<x,y>", "b int"]);
    assert_eq!(inner_fields("struct<a:struct<p,q>,b:int>"), ["a struct<p,q>", "b int"]);
    for text in [
        "",
        "struct<a:int",
        "struct<a,b>",
        "struct<a:>",
        "struct<a:int,... 10 more fields>",
        "array<>",
        "array<int>>",
        "map<int>",
    ] {
        assert_eq!(HiveType::parse(text), HiveType::Unparsed(Name::new(text)));
    }
}

#[test]
fn an_over_deep_type_is_unparsed() {
    let nested = |depth| HiveType::parse(&format!("{}int{}", "array<".repeat(depth), ">".repeat(depth)));
    assert!(matches!(nested(parse::DEEPEST), HiveType::Array(_)));
    assert!(matches!(nested(parse::DEEPEST + 1), HiveType::Unparsed(_)));
    assert!(matches!(nested(100_000), HiveType::Unparsed(_)));
}

#[test]
fn only_the_listed_widenings_are_lossless() {
    let widens = |a, b| HiveType::parse(a).widens_to(&HiveType::parse(b));
    for (narrow, wide) in [
        ("tinyint", "bigint"),
        ("float", "double"),
        ("decimal(10,2)", "decimal(12,2)"),
        ("varchar(5)", "varchar(6)"),
        ("char(2)", "string"),
    ] {
        assert!(widens(narrow, wide) && !widens(wide, narrow), "{narrow} to {wide}");
    }
    assert!(
        !widens("decimal(10,2)", "decimal(18,4)") && !widens("int", "double") && !widens("int", "string")
    );
}

fn any_type() -> impl Strategy<Value = HiveType> {
    let primitive = prop_oneof![
        prop::sample::select(Primitive::words().collect::<Vec<_>>()).prop_map(HiveType::parse),
        (1..39_u32, 0..9_u32)
            .prop_map(|(precision, scale)| HiveType::Primitive(Primitive::Decimal { precision, scale })),
        (1..999_u32).prop_map(|length| HiveType::Primitive(Primitive::Varchar(Some(length)))),
        Just(unknown_word()),
    ];
    primitive.prop_recursive(5, 40, 4, |inner| {
        let member = ("[a-cA_:,<>()` '\\\\.é]{1,6}", inner.clone())
            .prop_map(|(name, hive_type)| Member { name: Name::new(&name), hive_type });
        prop_oneof![
            inner.clone().prop_map(|items| HiveType::Array(items.into())),
            inner.clone().prop_map(|items| HiveType::Set(items.into())),
            (inner.clone(), inner.clone())
                .prop_map(|(keys, values)| HiveType::Map(keys.into(), values.into())),
            prop::collection::vec(inner, 1..3).prop_map(HiveType::Union),
            prop::collection::vec(member, 0..4).prop_map(|members| HiveType::Struct(members.into())),
        ]
    })
}

fn unknown_word() -> HiveType {
    HiveType::Unparsed(Name::new("geometry"))
}

proptest! {
    #![proptest_config(seeded(2_000))]

    #[test]
    fn a_printed_type_parses_back(hive_type in any_type()) {
        prop_assert_eq!(HiveType::parse(&hive_type.to_string()), hive_type);
    }

    #[test]
    fn any_text_parses_to_something_that_prints_as_itself(
        text in "(struct<|array<|map<|a:|int|decimal\\(|[<>,:`'() é\\\\]| comment '| not null){0,12}"
    ) {
        let parsed = HiveType::parse(&text);
        prop_assert_eq!(HiveType::parse(&parsed.to_string()), parsed);
    }
}
