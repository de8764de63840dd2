//! Keeps outside text short enough for a status.

/// Text from a pod or the API server, cut to a length that keeps a status small.
pub fn clip(text: &str) -> String {
    const MOST_BYTES: usize = 600;
    match text.split_at_checked(text.floor_char_boundary(MOST_BYTES)) {
        Some((head, tail)) if !tail.is_empty() => format!("{head}…"),
        _ => text.into(),
    }
}
