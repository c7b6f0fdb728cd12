//! `init`, `demo` and `explain`.

use crate::common::{Lake, rows, table};

#[test]
fn init_makes_a_repository_on_main_whatever_git_defaults_to() {
    let lake = Lake::empty();
    lake.write("../.gitconfig", "[init]\ndefaultBranch = trunk\n");
    lake.ok("init");
    assert_eq!(lake.git("symbolic-ref --short HEAD"), "main");
    lake.ok("check").prints("0 types");
}

#[test]
fn init_keeps_existing_files_and_appends_to_gits_lists() {
    let lake = Lake::empty();
    lake.write("README.md", "Ours\n");
    lake.write(".gitignore", "*.log");
    lake.ok("init").prints("kept   README.md");
    lake.commit("Set up");
    assert_eq!(lake.read("README.md"), "Ours\n");
    assert!(
        lake.read(".gitignore").starts_with("*.log\n#") && lake.read(".gitignore").contains("/exports/\n")
    );
    lake.ok("init");
    assert_eq!(lake.git("status --porcelain"), "");
}

#[test]
fn the_loop_works_in_a_subfolder_of_a_repository_with_another_main_branch() {
    let outer = Lake::empty();
    outer.git("init -q -b trunk");
    outer.commit_at("Start", "2026-01-01T00:00:00Z");
    outer.ok("init data/lake");
    let lake = outer.sibling("lake/data/lake");
    lake.import(&[table("sales.orders", "id bigint")], "--at 2026-03-01");
    lake.ok("adopt");
    lake.commit_at("Adopt", "2026-03-02T00:00:00Z");
    lake.import(&[table("sales.orders", "id string")], "--at 2026-03-03");
    let deeper = outer.sibling("lake/data/lake/model/sales");
    assert_eq!(deeper.drift(), ["field-type-drift sales.orders.id error"]);
    assert_eq!(deeper.json("--now 2026-03-04 audit --as-of 2026-03-04")["summary"]["error"], 1);
    outer.refuses("audit", &["-C", "data/lake"]);
    outer.run("-C data/lake audit").exits(1);
}

#[test]
fn the_templates_worked_type_and_settings_are_valid() {
    let lake = Lake::empty();
    lake.ok("init");
    let readme = lake.read("README.md");
    lake.write("model/orders.yaml", readme.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap());
    let is_setting = |line: &&str| {
        line.starts_with("#   ")
            || line[2.min(line.len())..].starts_with(|c: char| c.is_lowercase()) && line.contains(':')
    };
    let settings = lake.read("purport.yaml");
    let settings: Vec<_> = settings
        .lines()
        .filter(|line| line.starts_with('#') && !line.ends_with('.'))
        .filter(is_setting)
        .collect();
    assert_eq!(settings.len(), 33);
    lake.write(
        "purport.yaml",
        settings.iter().fold("format: 1\n".to_owned(), |text, line| text + &line[2..] + "\n"),
    );
    lake.ok("check --fail-on info").prints("1 type");
}

#[test]
fn the_demo_tells_the_story_of_the_retyped_key() {
    let lake = Lake::empty();
    lake.ok("demo shop")
        .prints("error  field-type-drift  sales.orders.customer_id")
        .prints("since     2026-06-01 06:00 (clean on 2026-05-31 06:00), crawler orders-nightly")
        .prints("breaks    the join to sales.customers.id (bigint), owned by crm-data")
        .prints("breaks    the view reporting.revenue_by_country (through reporting.customer_orders), owned by analytics")
.prints("error  view-broken  reporting.customer_orders")
.prints("cause     sales.orders.customer_id: retyped from bigint to string")
.prints("owner     shop-data");
    let shop = lake.sibling("lake/shop");
    shop.run("audit").exits(1);
    shop.ok("check");
    let mut endings = rows(&shop.json("history")["episodes"], &["resolved_by"]);
    endings.sort();
    endings.dedup();
    assert_eq!(endings, ["catalog", "model", "null"]);
    assert_eq!(shop.git("status --porcelain"), "");
    lake.refuses("demo shop", &["not empty"]);
}

#[test]
fn explain_prints_a_page_or_suggests_a_rule() {
    let lake = Lake::empty();
    lake.ok("explain field-removed").prints("What to do");
    lake.ok("explain").prints("waiver-unused");
    lake.refuses("explain field-remove", &["did you mean `field-removed`?"]);
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        Lake::empty().ok(&format!("completions {shell}")).prints("allow-removals");
    }
}
