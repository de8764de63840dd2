//! Bytes to a tree of elements that know their lines. Nothing outside the bytes is ever read.

use std::borrow::Cow;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use regex::Regex;
use roxmltree::{Document, Node, ParsingOptions, TextPos};

use super::notes::{Error, Kind, Notes, Place};
use super::values::Setting;
use crate::spelling;

const MAX_DEPTH: usize = 64;

static DECLARATION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"<\?xml\s[^<>]*\?>").expect("a valid pattern"));
static ENCODING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"encoding\s*=\s*["']([^"']*)"#).expect("a valid pattern"));

#[derive(Debug)]
pub struct Element {
    pub name: String,
    pub attributes: Vec<(String, String)>,
    /// All the text directly inside it, untrimmed.
    pub text: String,
    pub children: Vec<Element>,
    pub place: Place,
}

impl Element {
    pub fn empty(name: &str, place: Place) -> Element {
        Element {
            name: name.into(),
            attributes: Vec::new(),
            text: String::new(),
            children: Vec::new(),
            place,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(known, _)| known == name)
            .map(|(_, value)| value.trim())
    }

    pub fn setting(&self) -> Setting {
        Setting {
            name: format!("<{}>", self.name),
            text: self.text.clone(),
            place: self.place.clone(),
        }
    }

    pub fn note_other_attributes(&self, known: &[&str], notes: &mut Notes) {
        for (name, _) in self
            .attributes
            .iter()
            .filter(|(name, _)| !known.contains(&name.as_str()))
        {
            notes.add(
                Kind::Ignored,
                &self.place,
                format!("YARN does not read the attribute {name} of <{}>", self.name),
            );
        }
    }

    /// Notes an element that YARN does not read where it stands; `known` are those that it does.
    pub fn note_unknown(&self, known: &[&str], notes: &mut Notes) {
        let name = &self.name;
        if name == "include" {
            return notes.add(
                Kind::Unsupported,
                &self.place,
                "includes are never followed; pass that file too",
            );
        }
        let similar = spelling::closest(name, known.iter().copied());
        let hint = similar
            .map(|other| format!("; did you mean <{other}>?"))
            .unwrap_or_default();
        notes.add(
            Kind::Ignored,
            &self.place,
            format!("YARN does not read <{name}> here{hint}"),
        );
    }
}

pub fn parse(name: &str, bytes: &[u8]) -> Result<Element, Error> {
    let file = Place::whole(name);
    let text = decode(bytes, &file)?
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // The declaration has done its job, and editors often leave a blank line or a comment above it.
    let text = DECLARATION.replace(&text, |found: &regex::Captures| {
        found[0].replace(|c| c != '\n', " ")
    });
    let lines = Lines {
        file,
        breaks: text.match_indices('\n').map(|(offset, _)| offset).collect(),
    };
    let document = parse_document(&text, &lines)?;
    element(document.root_element(), &lines, 1)
}

fn decode<'a>(bytes: &'a [u8], file: &Place) -> Result<Cow<'a, str>, Error> {
    let encoding = match bytes {
        [1..=0x7f, 0, ..] => UTF_16LE,
        [0, 1..=0x7f, ..] => UTF_16BE,
        _ => declared_encoding(bytes, file)?,
    };
    // A byte order mark overrides the encoding. Bad bytes do no harm in a comment; `element` refuses them elsewhere.
    Ok(encoding.decode(bytes).0)
}

fn declared_encoding(bytes: &[u8], file: &Place) -> Result<&'static Encoding, Error> {
    let text = String::from_utf8_lossy(bytes);
    let label = DECLARATION
        .find(&text)
        .and_then(|found| ENCODING.captures(found.as_str())?.get(1));
    let Some(label) = label.map(|label| label.as_str()) else {
        return Ok(UTF_8);
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    Encoding::for_label_no_replacement(label.as_bytes())
        .map(Encoding::output_encoding)
        .ok_or_else(|| {
            file.at_line(1).error(format!(
                "the encoding {label:?} is unknown; save the file as UTF-8"
            ))
        })
}

struct Lines {
    file: Place,
    breaks: Vec<usize>,
}

impl Lines {
    fn place(&self, offset: usize) -> Place {
        self.file
            .at_line(self.breaks.partition_point(|at| *at < offset) + 1)
    }
}

fn parse_document<'a>(text: &'a str, lines: &Lines) -> Result<Document<'a>, Error> {
    use roxmltree::Error::{
        DtdDetected, InvalidComment, NoRootNode, UnclosedRootNode, UnexpectedEndOfStream,
        UnknownToken,
    };
    let entity = text.find("<!ENTITY");
    let options = ParsingOptions {
        allow_dtd: entity.is_none(),
        ..ParsingOptions::default()
    };
    Document::parse_with_options(text, options).map_err(|error| {
        let end = lines.place(text.trim_end().len());
        let place = lines.file.at_line(error.pos().row as usize);
        match error {
            DtdDetected => lines
                .place(entity.unwrap_or(0))
                .error("entities are never fetched or expanded; write their text in place"),
            NoRootNode => end.error("the file holds no XML element"),
            UnclosedRootNode | UnexpectedEndOfStream => end.error("not well-formed XML: the file ends too soon"),
            UnknownToken(_) => place.error(
                "not well-formed XML: unexpected text or tag; the file must be one <allocations> or <configuration> \
                 element",
            ),
            InvalidComment(start) => lines
                .place(double_dash(text, start).unwrap_or(text.len()))
                .error(format!("not well-formed XML: the comment from line {} has \"--\" inside it", start.row)),
            other => place.error(format!("not well-formed XML: {other}")),
        }
    })
}

/// The offset of the first `--` inside the comment that begins at `start`.
fn double_dash(text: &str, start: TextPos) -> Option<usize> {
    let line: usize = text
        .split_inclusive('\n')
        .take(start.row as usize - 1)
        .map(str::len)
        .sum();
    let (column, _) = text
        .get(line..)?
        .char_indices()
        .nth(start.col as usize - 1)?;
    let inside = line + column + "<!--".len();
    Some(inside + text.get(inside..)?.find("--")?)
}

fn element(node: Node, lines: &Lines, depth: usize) -> Result<Element, Error> {
    let mut result = Element::empty(node.tag_name().name(), lines.place(node.range().start));
    if depth > MAX_DEPTH {
        return Err(result.place.error(format!(
            "elements are nested over the limit of {MAX_DEPTH} deep"
        )));
    }
    let plain_attributes = node
        .attributes()
        .filter(|attribute| attribute.namespace().is_none());
    result.attributes = plain_attributes
        .map(|attribute| (attribute.name().into(), attribute.value().into()))
        .collect();
    result.text = node
        .children()
        .filter(Node::is_text)
        .filter_map(|child| child.text())
        .collect();
    let is_garbled = |text: &String| text.contains(char::REPLACEMENT_CHARACTER);
    let garbled =
        is_garbled(&result.text) || result.attributes.iter().any(|(_, value)| is_garbled(value));
    if garbled && result.name != "description" {
        return Err(result.place.error(format!(
            "<{}> has bytes that are not valid in the file's encoding; declare the encoding, or save it as UTF-8",
            result.name
        )));
    }
    let children = node.children().filter(Node::is_element);
    result.children = children
        .map(|child| element(child, lines, depth + 1))
        .collect::<Result<_, _>>()?;
    Ok(result)
}
