//! No field, flag or route may disappear or take less than it did.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::{commands, definitions, fields};
use crate::crds::assert_generated;
use crate::support::project_path;

const RELEASED: &str = "tests/fixtures/released/interface.json";

/// What each part of the interface takes, in the keywords of OpenAPI.
type Interface = BTreeMap<String, Map<String, Value>>;

fn interface() -> Interface {
    let mut interface = Interface::new();
    let mut add = |name: String, terms: Value| {
        let mut terms = terms.as_object().unwrap().clone();
        terms.retain(|_, value| !value.is_null() && *value != json!([]) && *value != json!(false));
        interface.insert(name, terms);
    };
    for (kind, definition) in definitions() {
        let (names, version) = (&definition["names"], &definition["versions"][0]);
        let (scope, plural) = (&definition["scope"], &names["plural"]);
        add(format!("resource {kind}"), json!({"scope": scope, "plural": plural, "aliases": names["shortNames"]}));
        add(format!("resource {kind} {}", version["name"].as_str().unwrap()), json!({}));
        for selectable in version["selectableFields"].as_array().into_iter().flatten() {
            add(format!("selector {kind} {}", selectable["jsonPath"].as_str().unwrap()), json!({}));
        }
        for (path, schema) in fields(&definition) {
            let mut terms = schema.as_object().unwrap().clone();
            terms.retain(|key, _| {
                !["description", "title", "properties", "items", "additionalProperties"].contains(&&**key)
            });
            let rules = terms.remove("x-kubernetes-validations");
            let rules = rules.iter().flat_map(|rules| rules.as_array().unwrap()).map(|rule| rule["rule"].clone());
            terms.insert("rules".into(), rules.collect());
            add(format!("field {kind} {path}"), terms.into());
        }
    }
    for (path, command) in commands() {
        let needed = command.get_arguments().filter(|argument| argument.is_required_set());
        let needed: Vec<_> =
            needed.map(|argument| argument.get_long().map_or(json!(argument.get_index()), Value::from)).collect();
        add(
            format!("command {path}"),
            json!({"aliases": command.get_all_aliases().collect::<Vec<_>>(), "required": needed}),
        );
        for argument in
            command.get_arguments().filter(|it| it.get_id() != "help" && (path == "kyarn" || !it.is_global_set()))
        {
            let name = argument
                .get_long()
                .map_or(format!("#{}", argument.get_index().unwrap_or(0)), |long| format!("--{long}"));
            let mut aliases: Vec<String> = argument.get_all_aliases().into_iter().flatten().map(String::from).collect();
            aliases.extend(argument.get_short().map(|short| format!("-{short}")));
            aliases.extend(argument.get_env().map(|name| format!("${}", name.display())));
            let values: Vec<_> =
                argument.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
            let takes_value = argument.get_action().takes_values();
            add(format!("flag {path} {name}"), json!({"aliases": aliases, "enum": values, "takesValue": takes_value}));
        }
    }
    kyarn::web::route_names().into_iter().for_each(|route| add(format!("route {route}"), json!({})));
    interface
}

/// Whether `new` refuses something that `old` took. Either is null where it does not have the keyword.
fn narrows(keyword: &str, old: &Value, new: &Value) -> bool {
    let lacks = |list: &Value, of: &Value| {
        of.as_array().into_iter().flatten().any(|item| !list.as_array().is_some_and(|list| list.contains(item)))
    };
    let tighter = |is_tighter: fn(f64, f64) -> bool| {
        new.as_f64().is_some_and(|new| old.as_f64().is_none_or(|old| is_tighter(new, old)))
    };
    match keyword {
        "aliases" => lacks(new, old),
        "enum" => !new.is_null() && (old.is_null() || lacks(new, old)),
        "required" | "rules" => lacks(old, new),
        "pattern" => !new.is_null() && new != old,
        _ if keyword.starts_with("min") => tighter(|new, old| new > old),
        _ if keyword.starts_with("max") => tighter(|new, old| new < old),
        _ => new != old,
    }
}

fn breaches(old: &Interface, new: &Interface) -> Vec<String> {
    let mut breaches = Vec::new();
    for (name, was) in old {
        let Some(is) = new.get(name) else {
            breaches.push(format!("{name} is gone"));
            continue;
        };
        for keyword in was.keys().chain(is.keys().filter(|keyword| !was.contains_key(*keyword))) {
            let [was, is] = [was, is].map(|terms| terms.get(keyword).unwrap_or(&Value::Null));
            if narrows(keyword, was, is) {
                breaches.push(format!("{name}: {keyword} was {was} and is {is}"));
            }
        }
    }
    breaches
}

/// The check comes first, so that to regenerate the list can only add to it.
#[test]
fn nothing_in_the_generated_list_of_the_interface_disappears_or_narrows() {
    let released = serde_json::from_str(&std::fs::read_to_string(project_path(RELEASED)).unwrap()).unwrap();
    let current = interface();
    assert_eq!(breaches(&released, &current), [""; 0], "users rely on these");
    let lines: Vec<_> = current.iter().map(|(name, terms)| format!("{}: {}", json!(name), json!(terms))).collect();
    assert_generated(RELEASED, &format!("{{\n{}\n}}\n", lines.join(",\n")));
}

#[test]
fn each_kind_of_narrowing_is_noticed_and_no_widening_is() {
    let current = interface();
    for (name, keyword, narrower, wider) in [
        ("field Application spec.maxAttempts", "maximum", json!(10), json!(1e6)),
        ("field Application spec.priority", "minimum", json!(0), json!(null)),
        ("field Queue spec.state", "enum", json!(["Running"]), json!(["Running", "Paused", "Stopped", "Asleep"])),
        ("field Application spec.source", "required", json!(["kind", "name", "uid"]), json!(["kind"])),
        ("field Queue spec.weight", "rules", json!(["self > 1.0"]), json!(null)),
        ("field Queue spec.weight", "type", json!("integer"), json!("number")),
        ("flag kyarn simulate --output", "aliases", json!(null), json!(["-o", "format"])),
    ] {
        for (value, expected) in [(narrower, 1), (wider, 0)] {
            let mut changed = current.clone();
            changed.get_mut(name).unwrap().insert(keyword.into(), value);
            assert_eq!(breaches(&current, &changed).len(), expected, "{name}: {keyword}");
        }
    }
    let mut changed = current.clone();
    changed.remove("route GET /ws/v1/cluster/apps").unwrap();
    assert_eq!(breaches(&current, &changed), ["route GET /ws/v1/cluster/apps is gone"]);
}
