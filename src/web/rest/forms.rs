//! XML beside JSON. Handlers answer in JSON, which is rewritten for a client that prefers XML.

use axum::body::{Body, to_bytes};
use axum::response::{IntoResponse, Response};
use http::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use serde_json::Value;

use crate::view::xml;

/// The answers that have no wrapper in JSON, by their first key.
const ROOTS: [(&str, &str); 4] = [
    ("state", "appstate"),
    ("queue", "appqueue"),
    ("priority", "applicationpriority"),
    ("application-id", "NewApplication"),
];

/// A request's body. That of XML is the root's content.
pub fn read_body(body: &[u8]) -> anyhow::Result<Value> {
    let text = std::str::from_utf8(body)?.trim_start();
    Ok(match text.starts_with('<') {
        true => xml::read(text)?.1,
        false => serde_json::from_str(text)?,
    })
}

/// Where both are as welcome, JSON is given.
pub fn prefers_xml(headers: &HeaderMap) -> bool {
    let ranges = headers
        .get_all(ACCEPT)
        .iter()
        .filter_map(|it| it.to_str().ok());
    let ranges = ranges.flat_map(|list| list.split(',')).map(|range| {
        let mut parts = range.split(';').map(str::trim);
        let name = parts.next().unwrap_or_default().to_lowercase();
        let quality = parts.find_map(|it| it.strip_prefix("q=")?.parse::<f32>().ok());
        (name, quality.unwrap_or(1.0))
    });
    let ranges: Vec<_> = ranges.collect();
    let quality = |names: &[&str]| {
        let stated = |name: &&str| ranges.iter().find(|(range, _)| range == name);
        names
            .iter()
            .find_map(stated)
            .map_or(0.0, |(_, quality)| *quality)
    };
    quality(&["application/xml", "text/xml"])
        > quality(&["application/json", "application/*", "*/*"])
}

pub async fn in_xml(response: Response) -> Response {
    let type_ = response.headers().get(CONTENT_TYPE);
    if type_.is_none_or(|it| it != "application/json") {
        return response;
    }
    let (mut head, body) = response.into_parts();
    head.headers.remove(CONTENT_LENGTH);
    head.headers.insert(
        CONTENT_TYPE,
        HeaderValue::from_static("application/xml;charset=utf-8"),
    );
    match to_bytes(body, usize::MAX).await {
        Ok(json) if json.is_empty() => Response::from_parts(head, Body::empty()),
        Ok(json) if let Some(xml) = rewrite(&json) => Response::from_parts(head, xml.into()),
        _ => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn rewrite(json: &[u8]) -> Option<Vec<u8>> {
    let answer: Value = serde_json::from_slice(json).ok()?;
    let written = match ROOTS.iter().find(|(key, _)| answer.get(key).is_some()) {
        Some((_, root)) => xml::write(root, &answer),
        None => answer
            .as_object()?
            .iter()
            .next()
            .map(|(root, content)| xml::write(root, content))?,
    };
    written.ok()
}
