//! Tests: constraints.
