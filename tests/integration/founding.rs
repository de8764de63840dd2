//! Tests: founding.
