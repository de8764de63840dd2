//! Tests: chart.
