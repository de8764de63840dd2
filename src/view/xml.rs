//! YARN's XML, which is its JSON with an element for each key, repeated for each item of a list.

use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};
use serde_json::{Map, Value};

use crate::escape::printable;

const SCHEMA_INSTANCE: &str = "http://www.w3.org/2001/XMLSchema-instance";
/// No document of YARN's that is read here comes near it.
const DEEPEST: usize = 32;

/// The root's name, and its content. Every plain value is text, and a list of one is no list.
pub fn read(text: &str) -> anyhow::Result<(String, Value)> {
    let document = roxmltree::Document::parse(text)?;
    let root = document.root_element();
    Ok((root.tag_name().name().into(), content(root, 0)?))
}

fn content(element: roxmltree::Node, depth: usize) -> anyhow::Result<Value> {
    anyhow::ensure!(depth < DEEPEST, "its elements are nested too deeply");
    let mut fields = Map::new();
    for child in element.children().filter(|child| child.is_element()) {
        add_field(
            &mut fields,
            child.tag_name().name(),
            content(child, depth + 1)?,
        );
    }
    Ok(match element.text().map(str::trim) {
        _ if !fields.is_empty() => fields.into(),
        Some(text) if !text.is_empty() => text.into(),
        _ => Value::Null,
    })
}

/// A name that is repeated makes a list.
pub fn add_field(fields: &mut Map<String, Value>, name: &str, value: Value) {
    match fields.get_mut(name) {
        Some(Value::Array(items)) => items.push(value),
        Some(first) => *first = Value::Array(vec![first.take(), value]),
        None => drop(fields.insert(name.into(), value)),
    }
}

pub fn write(root: &str, value: &Value) -> io::Result<Vec<u8>> {
    let mut writer = Writer::new(Vec::new());
    let declaration = BytesDecl::new("1.0", Some("UTF-8"), Some("yes"));
    writer.write_event(Event::Decl(declaration))?;
    write_element(&mut writer, root, value)?;
    Ok(writer.into_inner())
}

fn write_element(writer: &mut Writer<Vec<u8>>, name: &str, value: &Value) -> io::Result<()> {
    let text = match value {
        Value::Null => return Ok(()),
        Value::Array(items) => {
            return (items.iter()).try_for_each(|item| write_element(writer, name, item));
        }
        Value::Object(fields) => {
            // The class of a scheduler or a queue is a key in JSON, and an attribute here.
            let class = value["type"].as_str();
            let class = class.filter(|_| ["schedulerInfo", "queue", "rootQueue"].contains(&name));
            let attributes = class.map(|it| [("xmlns:xsi", SCHEMA_INSTANCE), ("xsi:type", it)]);
            let mut children = (fields.iter()).filter(|(key, _)| class.is_none() || *key != "type");
            return writer
                .create_element(name)
                .with_attributes(attributes.into_iter().flatten())
                .write_inner_content(|writer| {
                    children.try_for_each(|(key, child)| write_element(writer, key, child))
                })
                .map(drop);
        }
        // XML has no way to write most control characters.
        Value::String(text) => printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"),
        plain => plain.to_string(),
    };
    let element = writer.create_element(name);
    element.write_text_content(BytesText::new(&text)).map(drop)
}
