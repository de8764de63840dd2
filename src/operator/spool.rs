//! Lines on their way to a stream that nobody may be reading. Whoever writes a line never waits.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use tracing::warn;

/// About 8,000 summaries.
const MOST_BYTES: usize = 4 << 20;

/// Clones share their lines. Each call of `write` is one line, which is written whole or dropped whole.
#[derive(Clone)]
pub struct Spool(Arc<Shared>);

struct Shared {
    lines: Mutex<Lines>,
    changed: Condvar,
    dropped: Counter,
}

#[derive(Default)]
struct Lines {
    waiting: VecDeque<Vec<u8>>,
    /// Of the lines that wait, and of the one that is being written.
    bytes: usize,
}

impl Spool {
    /// Starts the thread that writes to `stream`, which the log calls `name`.
    pub fn start(
        name: &'static str,
        stream: impl Write + Send + 'static,
        dropped: Counter,
    ) -> io::Result<Spool> {
        let shared = Arc::new(Shared {
            lines: Mutex::default(),
            changed: Condvar::new(),
            dropped,
        });
        let spool = Spool(shared.clone());
        std::thread::Builder::new()
            .name(name.into())
            .spawn(move || shared.drain(name, stream))?;
        Ok(spool)
    }

    /// Waits until every line is written, but no longer than `patience`.
    pub fn finish(&self, patience: Duration) {
        drop(
            self.0
                .changed
                .wait_timeout_while(self.0.lines(), patience, |lines| lines.bytes > 0),
        );
    }
}

impl Write for Spool {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut lines = self.0.lines();
        if lines.bytes + line.len() > MOST_BYTES {
            self.0.dropped.inc();
        } else {
            lines.bytes += line.len();
            lines.waiting.push_back(line.into());
            self.0.changed.notify_all();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Shared {
    fn lines(&self) -> MutexGuard<'_, Lines> {
        self.lines.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn next_line(&self) -> Vec<u8> {
        let lines = self
            .changed
            .wait_while(self.lines(), |lines| lines.waiting.is_empty());
        let mut lines = lines.unwrap_or_else(PoisonError::into_inner);
        lines.waiting.pop_front().unwrap_or_default()
    }

    fn drain(&self, name: &str, mut stream: impl Write) {
        let mut reported = 0;
        loop {
            let line = self.next_line();
            if stream
                .write_all(&line)
                .and_then(|()| stream.flush())
                .is_err()
            {
                self.dropped.inc();
            } else if self.dropped.get() > reported && self.lines().waiting.is_empty() {
                let count = self.dropped.get() - reported;
                reported += count;
                warn!("{count} lines were dropped because {name} was not being read");
            }
            self.lines().bytes -= line.len();
            self.changed.notify_all();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_pipe_that_nobody_reads_costs_whole_lines_and_each_is_counted() {
        let ((reader, writer), dropped) = (io::pipe().unwrap(), Counter::default());
        let mut spool = Spool::start("a pipe", writer, dropped.clone()).unwrap();
        let count = 2 * MOST_BYTES / 1000;
        for number in 0..count {
            spool
                .write_all(format!("{number:999}\n").as_bytes())
                .unwrap();
        }
        assert!(spool.0.lines().bytes <= MOST_BYTES);
        let kept = count - dropped.get() as usize;
        assert!((MOST_BYTES / 1000..count).contains(&kept), "{kept}");

        let mut lines = BufReader::new(reader).lines().map(Result::unwrap);
        let numbers = lines
            .by_ref()
            .take(kept)
            .map(|line| line.trim().parse::<usize>().unwrap());
        assert!(numbers.is_sorted());
        spool.write_all(b"after\n").unwrap();
        assert_eq!(lines.next().unwrap(), "after");
    }

    #[test]
    fn a_line_for_a_closed_pipe_is_counted() {
        let ((_, writer), dropped) = (io::pipe().unwrap(), Counter::default());
        let mut spool = Spool::start("a pipe", writer, dropped.clone()).unwrap();
        spool.write_all(b"lost\n").unwrap();
        spool.finish(Duration::from_secs(60));
        assert_eq!(dropped.get(), 1);
    }
}
