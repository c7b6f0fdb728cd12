//! `mcp`, over its own wire. `.ci/checks/mcp.sh` drives it with the official clients.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::common::{Lake, rows, table, with};

struct Client(Child, BufReader<ChildStdout>);

impl Client {
    fn start(lake: &Lake) -> Self {
        let mut server = lake.purport("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self(server, output);
        client.request("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}));
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.0.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.1.read_line(&mut line).unwrap();
        assert!(line.len() <= 20_000, "{} bytes", line.len());
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let result = self.request("tools/call", json!({"name": tool, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap();
        if result["isError"] == true { Err(text.to_owned()) } else { Ok(serde_json::from_str(text).unwrap()) }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.0.stdin.take());
        assert!(self.0.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn describe_has_glues_names_and_sees_an_edit_and_an_import_without_a_restart() {
    let lake = Lake::new();
    lake.append("purport.yaml", "sources:\n  111122223333/eu-west-1: {databases: {'*': 'eu_*'}}\n");
    lake.import(&[table("shop.t", "id bigint | day string")], "").exits(0);
    lake.ok("adopt");
    let mut client = Client::start(&lake);
    let mut describe = || client.call("describe", json!({"subject": "eu_shop.t"})).unwrap();
    let first = describe();
    assert_eq!((&first["sql_name"], &first["partition_keys"]), (&json!(r#""shop"."t""#), &json!(["day"])));
    lake.ok("set eu_shop.t primary_key=id");
    lake.import(&[table("shop.t", "id string | day string")], "").exits(0);
    let second = describe();
    assert_eq!(second["fields"][0], json!({"name": "id", "type": "string", "drifted_from": "bigint"}));
    assert_eq!(
        (&second["proofs"]["primary_key"]["state"], &second["findings"][0]["rule"]),
        (&json!("unchecked"), &json!("field-type-drift"))
    );
    assert_eq!(client.call("check_sql", json!({"sql": "SELECT id + 1 FROM shop.t"})).unwrap()["fails"], true);
}

#[test]
fn a_long_answer_comes_in_pages_of_whole_items() {
    let columns = itertools::join((0..900).map(|number| format!("c{number} int")), ";");
    let lake = Lake::governing(&[with(
        table("shop.t", &columns),
        "/StorageDescriptor/Columns/5/Comment",
        "\"\\".repeat(30_000),
    )]);
    let (mut client, mut names, mut offset) = (Client::start(&lake), Vec::new(), json!(0));
    while !offset.is_null() {
        let page = client.call("describe", json!({"subject": "shop.t", "offset": offset})).unwrap();
        names.extend(rows(&page["fields"], &["name"]));
        assert_eq!(page["more"], 900 - names.len());
        offset = page["next_offset"].clone();
    }
    assert_eq!(names, Vec::from_iter((0..900).map(|number| format!("c{number}"))));
    let page = client.call("search", json!({"query": "c", "limit": 3, "offset": 3})).unwrap();
    assert_eq!(
        (page["results"].as_array().unwrap().len(), &page["more"], &page["next_offset"]),
        (3, &json!(894), &json!(6))
    );
}

#[test]
fn a_bad_argument_is_an_error_result_with_a_next_step() {
    let lake = Lake::governing(&[table("shop.orders", "id int")]);
    let mut client = Client::start(&lake);
    for (tool, arguments, words) in [
        ("describe", json!({"subject": "shop.order"}), "did you mean `shop.orders`"),
        ("describe", json!({"table": "shop.orders"}), "expected `subject`"),
        ("lineage", json!({"subject": "a..b"}), "subject"),
        ("history", json!({"subject": "shop", "since": "soon"}), "since"),
        ("findings", json!({"offset": -1}), "offset"),
        ("search", json!({"query": "x".repeat(100_000), "limit": "all"}), "invalid type"),
    ] {
        let error = client.call(tool, arguments).unwrap_err();
        assert!(error.contains(words) && error.contains("\nhint: "), "{error}");
    }
}
