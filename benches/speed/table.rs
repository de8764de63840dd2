//! The results, as a Markdown table.

use comfy_table::Table;
use comfy_table::presets::ASCII_MARKDOWN;

pub struct Row {
    work: String,
    unit: &'static str,
    /// By round.
    ours: Vec<f64>,
    /// The peer's name and figures. A peer that is not installed has no figures.
    peer: Option<(String, Vec<f64>)>,
    /// For the ratio to the peer, or with no peer for our own figure.
    target: Option<Target>,
}

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

impl Row {
    pub fn new(
        work: impl Into<String>,
        unit: &'static str,
        ours: impl IntoIterator<Item = f64>,
    ) -> Row {
        Row {
            work: work.into(),
            unit,
            ours: ours.into_iter().collect(),
            peer: None,
            target: None,
        }
    }

    pub fn against(self, peer: impl Into<String>, theirs: impl IntoIterator<Item = f64>) -> Row {
        Row {
            peer: Some((peer.into(), theirs.into_iter().collect())),
            ..self
        }
    }

    pub fn target(self, target: Target) -> Row {
        Row {
            target: Some(target),
            ..self
        }
    }

    fn cells(&self) -> [String; 6] {
        let figure = |rounds: &[f64]| format!("{} {}", number(percentile(rounds, 50)), self.unit);
        let (peer, ratio, verdict) = match &self.peer {
            None => (String::new(), String::new(), self.verdict(&self.ours)),
            Some((name, theirs)) if theirs.is_empty() => (
                format!("{name}: not installed"),
                String::new(),
                "skipped".into(),
            ),
            Some((name, theirs)) => {
                let ratios: Vec<_> = self
                    .ours
                    .iter()
                    .zip(theirs)
                    .map(|(ours, theirs)| ours / theirs)
                    .collect();
                let [median, least, most] =
                    [50, 0, 100].map(|rank| number(percentile(&ratios, rank)));
                (
                    format!("{name}: {}", figure(theirs)),
                    format!("{median} ({least}-{most})"),
                    self.verdict(&ratios),
                )
            }
        };
        [
            self.work.clone(),
            figure(&self.ours),
            peer,
            ratio,
            self.goal(),
            verdict,
        ]
    }

    fn goal(&self) -> String {
        match self.target {
            Some(Target::AtLeast(bound)) => format!("≥ {}", number(bound)),
            Some(Target::AtMost(bound)) => format!("≤ {}", number(bound)),
            None => String::new(),
        }
    }

    fn verdict(&self, rounds: &[f64]) -> String {
        let met = self.target.map(|target| match target {
            Target::AtLeast(bound) => percentile(rounds, 50) >= bound,
            Target::AtMost(bound) => percentile(rounds, 50) <= bound,
        });
        met.map_or("", |met| if met { "met" } else { "MISSED" })
            .into()
    }
}

pub fn render(rows: &[Row]) -> Table {
    let mut table = Table::new();
    table.load_style(ASCII_MARKDOWN).set_header([
        "Work",
        "kyarn",
        "Against",
        "Ratio (range)",
        "Target",
        "Result",
    ]);
    table.add_rows(rows.iter().map(Row::cells));
    table
}

/// The least value that `rank` percent of the values do not exceed.
pub fn percentile(values: &[f64], rank: usize) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * rank).div_ceil(100).saturating_sub(1)]
}

fn number(value: f64) -> String {
    match value {
        100.0.. => count(value.round() as usize),
        10.0.. => format!("{value:.1}"),
        _ => format!("{value:.2}"),
    }
}

/// With commas between thousands.
pub fn count(value: usize) -> String {
    if value < 1000 {
        value.to_string()
    } else {
        format!("{},{:03}", count(value / 1000), value % 1000)
    }
}
