//! What was meant by an unknown name.

/// Comparing takes time in proportion to the length, and no name is longer than this.
const LONGEST_NAME: usize = 1024;

/// The known name that `written` is most like, if it is like any.
pub fn closest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if written.len() > LONGEST_NAME {
        return None;
    }
    let plain = |name: &str| name.to_lowercase().replace(['-', '_'], "");
    let scored = known.into_iter().map(|name| {
        (
            strsim::normalized_damerau_levenshtein(&plain(written), &plain(name)),
            name,
        )
    });
    scored
        .filter(|(likeness, _)| *likeness >= 0.65)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

pub fn advice<'a>(written: &str, known: impl IntoIterator<Item = &'a str> + Clone) -> String {
    match closest(written, known.clone()) {
        Some(name) => format!("did you mean {name}?"),
        None => format!(
            "expected one of {}",
            known.into_iter().collect::<Vec<_>>().join(", ")
        ),
    }
}
