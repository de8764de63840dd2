//! The memory and the open files of processes that live through the second half.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

/// What the allocator's swings may add between the first and the last third, in percent.
const SLACK: usize = 10;
/// Connections come and go with the work.
const SPARE_FILES: usize = 20;

#[derive(Default)]
pub struct Samples(BTreeMap<&'static str, Series>);

#[derive(Default)]
struct Series {
    pid: u32,
    kibibytes: Vec<usize>,
    files: Vec<usize>,
}

/// The median of each third.
fn thirds(values: &[usize]) -> [usize; 3] {
    assert!(values.len() >= 3, "the run is too short to measure");
    [0, 1, 2].map(|third| {
        let mut part = values[values.len() * third / 3..values.len() * (third + 1) / 3].to_vec();
        part.sort_unstable();
        part[part.len() / 2]
    })
}

impl Series {
    fn is_flat(&self) -> bool {
        let (memory, files) = (thirds(&self.kibibytes), thirds(&self.files));
        memory[2] * 100 <= memory[0] * (100 + SLACK) && files[2] <= files[0] + SPARE_FILES
    }
}

impl Samples {
    pub fn take(&mut self, processes: [(&'static str, u32); 4]) {
        for (name, pid) in processes {
            let series = self.0.entry(name).or_insert(Series {
                pid,
                ..Series::default()
            });
            assert_eq!(
                series.pid, pid,
                "the {name} has restarted in the second half"
            );
            // Mapped files, such as the program and the history's database, are the kernel's to take back.
            let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
            let own = status
                .lines()
                .find_map(|line| line.strip_prefix("RssAnon:"));
            let own = own.unwrap_or_else(|| panic!("the {name} has exited"));
            series
                .kibibytes
                .push(own.trim_end_matches("kB").trim().parse().unwrap());
            series
                .files
                .push(fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count());
        }
    }

    pub fn report(&self) -> String {
        let mut text = String::from("In each third of the second half:");
        for (name, series) in &self.0 {
            let (memory, files) = (thirds(&series.kibibytes), thirds(&series.files));
            write!(text, "\n{name:8} {memory:?} KiB, {files:?} open files").unwrap();
        }
        text
    }

    pub fn assert_flat(&self) {
        for (name, series) in &self.0 {
            assert!(series.is_flat(), "the {name} grows. {}", self.report());
        }
    }
}

#[test]
fn a_steady_climb_is_not_flat_but_a_spike_is() {
    let is_flat = |kibibytes: [usize; 9], files: [usize; 9]| {
        Series {
            pid: 0,
            kibibytes: kibibytes.into(),
            files: files.into(),
        }
        .is_flat()
    };
    let climb = std::array::from_fn(|at| 200 + 5 * at);
    let spike = [200, 200, 200, 200, 200, 200, 200, 900, 200];
    assert!(is_flat(spike, spike) && !is_flat(climb, spike) && !is_flat(spike, climb));
}
