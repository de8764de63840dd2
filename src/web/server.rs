//! What all requests share.

use super::history::History;
use super::session::Sessions;
use crate::time::Time;

pub struct Server {
    pub needs_token: bool,
    pub has_tls: bool,
    pub sessions: Sessions,
    pub gateway: Option<String>,
    pub gateway_namespaces: Vec<String>,
    pub history: History,
    pub started: Time,
}
