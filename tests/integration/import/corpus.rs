//! Real files from other projects, which this one may not carry.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use super::command::{accepted_specs, kyarn_import};
use crate::support::ControlPlane;

/// KYARN_YARN_CORPUS names a folder whose expected.json gives each file's queues, or null if it is to be refused.
#[test]
fn real_files_give_their_queues_and_the_api_server_accepts_them() {
    let Some(folder) = std::env::var_os("KYARN_YARN_CORPUS").map(PathBuf::from) else {
        // Unlike eprintln, this is not swallowed when the test passes.
        return writeln!(
            std::io::stderr(),
            "NOT CHECKED: real YARN files; KYARN_YARN_CORPUS is not set"
        )
        .unwrap();
    };
    let expected: BTreeMap<String, Option<Vec<String>>> =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    assert!(!expected.is_empty());
    let plane = ControlPlane::builder().without_kubelet().start();
    let line = regex::Regex::new(r"\.xml:\d+: not well-formed XML: ").unwrap();
    for (file, paths) in expected {
        let outcome = kyarn_import(&[folder.join(&file)], &[], "");
        match paths {
            Some(paths) => {
                let specs = accepted_specs(&plane, &outcome.ok());
                assert_eq!(
                    specs
                        .iter()
                        .filter_map(|spec| spec["path"].as_str())
                        .collect::<Vec<_>>(),
                    paths,
                    "{file}"
                );
            }
            None => assert!(
                outcome.code == Some(1)
                    && outcome.stdout.is_empty()
                    && line.is_match(&outcome.stderr),
                "{outcome:?}"
            ),
        }
    }
}
