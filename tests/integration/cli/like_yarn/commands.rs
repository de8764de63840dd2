//! The commands, line by line and cell by cell.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{RECORDED_NODE, RECORDING, Stage, yarn};

/// The fields that need not be YARN's, and what kyarn must give then.
const DIFFERENT: [(&str, &str); 11] = [
    (
        "Tracking-URL",
        r"^https://kyarn.example/cluster/app/application_TIME_000\d$",
    ),
    ("AM Host", "^localhost$"),
    (
        "Aggregate Resource Allocation",
        r"^\d+ MB-seconds, \d+ vcore-seconds$",
    ),
    (
        "Diagnostics",
        "exited with code 3|killed|runs 1 of at most 1 applications",
    ),
    // YARN counts an attempt that was killed as complete.
    ("Progress", "^0%$"),
    // Its REST API sets an empty expression where its client sets none.
    ("Application Node Label Expression", "^<Not set>$"),
    ("Node.?Http.?Address", "^N/A$"),
    ("LOG-URL", "^N/A$"),
    ("Resource Utilization by .*", "^$"),
    // Hadoop 3.4.2 prints the vcores of each of these on the other's line.
    ("MinResource", "^<memory : 0, vCores:0>$"),
    ("MaxResource", "^<memory : 8192, vCores:8>$"),
];

/// Times, and the numbers of workers' containers, differ from run to run.
fn masked(text: &str) -> String {
    static MASKS: LazyLock<[(Regex, &str); 4]> = LazyLock::new(|| {
        [
            (
                r"(container_\d+_\d+_\d+)_(00000[2-9]|\d{7,})",
                "${1}_WORKER",
            ),
            (r"\d{13}", "TIME"),
            (
                r"[A-Z]\w\w [A-Z]\w\w \d\d \d\d:\d\d:\d\d \+0000 \d{4}",
                "DATE",
            ),
            (
                r"[A-Z]\w\w \d\d/[A-Z]\w\w/\d\d \d\d:\d\d:\d\d:\d{2,3}UTC",
                "DATE",
            ),
        ]
        .map(|(pattern, mask)| (Regex::new(pattern).unwrap(), mask))
    });
    MASKS
        .iter()
        .fold(text.into(), |text: String, (pattern, mask)| {
            pattern.replace_all(&text, *mask).into()
        })
}

/// Each line's labels and values. The lines of a table are sorted, as YARN's come in no order.
fn fields(text: &str) -> Vec<Vec<(String, String)>> {
    let (mut lines, mut rows, mut headings) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_in_diagnostics = false;
    for line in text.split('\n') {
        let cells: Vec<_> = line.split('\t').collect();
        if line.starts_with('\t') {
            is_in_diagnostics = line.starts_with("\tDiagnostics : ");
            let pairs = cells[1..]
                .iter()
                .map(|cell| cell.split_once(" : ").unwrap());
            lines.push(
                pairs
                    .map(|(label, value)| (label.into(), masked(value)))
                    .collect(),
            );
        } else if cells.len() > 1 && !headings.is_empty() {
            let pairs = headings
                .iter()
                .zip(cells)
                .map(|(heading, cell): (&&str, &str)| {
                    assert_eq!(
                        cell,
                        format!("{:>1$}", cell.trim(), heading.len()),
                        "{text}"
                    );
                    (
                        heading.trim().to_owned(),
                        masked(&cell.trim().replace(&*RECORDED_NODE, "localhost")),
                    )
                });
            rows.push(pairs.collect::<Vec<_>>());
        } else if !is_in_diagnostics {
            if cells.len() > 1 {
                headings = cells;
            }
            lines.push(vec![("the line".into(), masked(line))]);
        }
    }
    rows.sort();
    [lines, rows].concat()
}

pub fn differences(stage: &Stage) -> Vec<String> {
    let reads = RECORDING["commands"].as_object().unwrap().iter();
    let changes = RECORDING["changes"].as_array().unwrap().iter();
    let all = (reads.map(|(line, text)| (line.as_str(), text)))
        .chain(changes.map(|it| (it[0].as_str().unwrap(), &it[1])));
    let (mut found, mut needed) = (Vec::new(), BTreeSet::new());
    for (line, recorded) in all {
        let (printed, recorded) = (
            yarn(&stage.plane, &stage.named(line)).ok(),
            recorded.as_str().unwrap(),
        );
        let (ours, theirs) = (fields(&printed).concat(), fields(recorded).concat());
        let labels =
            |all: &[(String, String)]| all.iter().map(|it| it.0.clone()).collect::<Vec<_>>();
        if labels(&ours) != labels(&theirs)
            || printed.ends_with("\n\n") != recorded.ends_with("\n\n")
        {
            found.push(format!("{line} prints\n{printed}and on YARN\n{recorded}"));
            continue;
        }
        for ((label, own), (_, yarns)) in ours.iter().zip(&theirs) {
            if *own == yarns.replace(&*RECORDED_NODE, "localhost") {
                continue;
            }
            let matches = |pattern: &str, text| Regex::new(pattern).unwrap().is_match(text);
            match DIFFERENT
                .iter()
                .find(|(name, value)| matches(&format!("^{name}$"), label) && matches(value, own))
            {
                Some(entry) => drop(needed.insert(entry)),
                None => found.push(format!("{line}: {label} is {own:?}, and on YARN {yarns:?}")),
            }
        }
    }
    let idle = DIFFERENT.iter().filter(|it| !needed.contains(it));
    found.extend(idle.map(|(name, _)| format!("{name} is listed as different, and is not")));
    found
}
