//! Collects a child's output in nameless files, which unlike pipes never block the writer.

use std::fs::File;
use std::io::{self, Read, Seek};

use crate::{Denial, Error, Exit, FILE_SIZE_LIMIT, Finished};

pub(crate) struct Capture {
    stdout: File,
    stderr: File,
}

impl Capture {
    pub(crate) fn new() -> Result<Self, Error> {
        let create = || tempfile::tempfile().map_err(Error::during("create a temporary file"));
        Ok(Self { stdout: create()?, stderr: create()? })
    }

    /// The child's handles for standard output and standard error.
    pub(crate) fn files(&self) -> Result<(File, File), Error> {
        let share = |file: &File| file.try_clone().map_err(Error::during("share a temporary file"));
        Ok((share(&self.stdout)?, share(&self.stderr)?))
    }

    pub(crate) fn finish(self, exit: Exit, denials: Vec<Denial>) -> Result<Finished, Error> {
        let read = |file| read_text(file).map_err(Error::during("read a child's output"));
        let (stdout, stderr) = (read(self.stdout)?, read(self.stderr)?);
        Ok(Finished { exit, stdout, stderr, denials, missed: Vec::new() })
    }
}

fn read_text(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(FILE_SIZE_LIMIT).read_to_end(&mut bytes)?;
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}
