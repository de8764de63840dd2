//! The [`Engine`]: it holds every owner of state, and passes on what each says has changed.

mod inputs;
mod state;
mod step;

pub use state::Engine;
