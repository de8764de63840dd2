//! What handlers take from a request.

use std::sync::Arc;

use axum::Extension;
use serde::de::DeserializeOwned;

use super::session::Session;
use crate::client::{Cause, Failure, Result};

/// The session of the user who makes the request.
pub type Viewer = Extension<Arc<Session>>;

/// Reads a query string or a form.
pub fn form<T: DeserializeOwned>(text: Option<&str>) -> Result<T> {
    serde_urlencoded::from_str(text.unwrap_or_default())
        .map_err(|error| Failure::new(Cause::Refused, format!("cannot read the request: {error}")))
}
