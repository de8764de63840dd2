//! The end of a log that is being read, in a file of bounded size that no restart leaves behind.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

#[derive(Clone)]
pub struct Ring {
    file: Arc<File>,
    size: u64,
    /// All that was ever pushed.
    pub written: u64,
}

impl Ring {
    /// Nothing else may be using `path`.
    pub fn new(path: &Path, size: u64) -> io::Result<Ring> {
        let mut options = File::options();
        let file = (options.read(true).write(true).create(true).truncate(true)).open(path)?;
        std::fs::remove_file(path)?;
        Ok(Ring {
            file: file.into(),
            size: size.max(1),
            written: 0,
        })
    }

    pub fn push(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let at = self.written % self.size;
            let (now, later) = bytes.split_at(bytes.len().min((self.size - at) as usize));
            self.file.write_all_at(now, at)?;
            (self.written, bytes) = (self.written + now.len() as u64, later);
        }
        Ok(())
    }

    /// If its start has been overwritten, it begins at a line, after one that says so.
    pub fn contents(&self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.written.min(self.size) as usize];
        self.file.read_exact_at(&mut bytes, 0)?;
        if self.written > self.size {
            bytes.rotate_left((self.written % self.size) as usize);
            let line_end = bytes.iter().position(|byte| *byte == b'\n');
            let cut = (line_end.map(|at| at + 1)).filter(|cut| *cut < bytes.len());
            let cut = cut.unwrap_or(0);
            let lost = self.written - self.size + cut as u64;
            let note = format!("[kyarn: the first {lost} bytes of this log were not kept]\n");
            bytes.splice(..cut, note.into_bytes());
        }
        Ok(bytes)
    }
}
