//! The custom resource definitions: their files, and what a real API server makes of them.

use std::path::Path;

use kyarn::api::schema;

/// Fails if the checked-in `file` is not `generated`; with `KYARN_REGENERATE` set, rewrites it instead.
pub fn assert_generated(file: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(file);
    if std::env::var_os("KYARN_REGENERATE").is_some() {
        std::fs::write(&path, generated).unwrap();
    }
    let stored = std::fs::read_to_string(&path).unwrap_or_default();
    assert!(stored == generated, "{file} is out of date: run `KYARN_REGENERATE=1 cargo test generated`");
}

#[test]
fn the_files_are_generated_from_the_types() {
    for crd in schema::crds().unwrap() {
        assert_generated(&format!("crds/{}.yaml", crd.spec.names.plural), &schema::to_yaml(&crd).unwrap());
    }
}
