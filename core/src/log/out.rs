//! A log's file, and the places at which it could end.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

/// The places are remembered this far back, which is beyond the buffer and the longest ending.
const REMEMBERED_BYTES: u64 = 32 << 10;

pub struct Out {
    file: BufWriter<File>,
    /// Where the next byte goes.
    position: u64,
    /// The ends of the latest whole entries.
    breaks: VecDeque<u64>,
}

impl Out {
    pub fn new(file: File) -> Self {
        Self {
            // Standard output may hold something already.
            position: file.metadata().map_or(0, |file| file.len()),
            file: BufWriter::new(file),
            breaks: VecDeque::new(),
        }
    }

    pub fn file(&self) -> &File {
        self.file.get_ref()
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    /// Notes that a whole entry ends here.
    pub fn mark_break(&mut self) {
        if self.breaks.back() != Some(&self.position) {
            self.breaks.push_back(self.position);
        }
        while self
            .breaks
            .get(2)
            .is_some_and(|&old| old + REMEMBERED_BYTES < self.position)
        {
            self.breaks.pop_front();
        }
    }

    /// Cuts the file at the last break that it holds, which is then forgotten. Fails if there is none, and for a pipe.
    pub fn cut_at_last_break(&mut self) -> io::Result<()> {
        let mut file = self.file().try_clone()?;
        // Taking the writer apart drops what it could not write.
        let _ = std::mem::replace(&mut self.file, BufWriter::new(file.try_clone()?)).into_parts();
        let length = file.metadata()?.len();
        self.breaks.retain(|&end| end <= length);
        self.position = self.breaks.pop_back().ok_or(io::ErrorKind::StorageFull)?;
        file.set_len(self.position)?;
        file.seek(SeekFrom::Start(self.position)).map(drop)
    }
}

impl Write for Out {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let count = self.file.write(bytes)?;
        self.position += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
