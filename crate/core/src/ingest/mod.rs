//! Turns records into a [`Recording`]: tasks, address spaces, stacks, costs and off-CPU time.

mod address_space;
mod branches;
mod code;
mod costs;
mod derived;
mod gaps;
mod join;
mod map_tree;
mod mapped_files;
mod off_cpu;
mod pass;
mod stack_trie;
mod stacks;
mod tasks;

use std::sync::Arc;

use crate::binary::{Image, Locator, Wanted};
use crate::error::Result;
use crate::host::Host;
use crate::model::{BinaryId, Column, Recording};
use crate::perfdata::{Reader, RecordingFiles};
use pass::Pass;

#[derive(Debug, Default, Clone, Copy, PartialEq, Eq)]
pub struct Options {
    /// Complete a cut stack from a whole one of its thread, where only one fits. The borrowed frames are marked.
    pub join_cut_stacks: bool,
}

pub struct Ingested {
    pub recording: Recording,
    pub needs: Needs,
}

/// What a recording asks of the supplied files.
#[derive(Default, Clone)]
pub struct Needs {
    pub wanted: Column<BinaryId, Wanted>,
    pub kernel: Option<crate::model::Binary>,
    /// The images that shaped the stacks. If other files now serve one of these, the recording must be read again.
    pub unwound_with: Vec<(Wanted, Arc<Image>)>,
}

pub async fn ingest(
    files: &RecordingFiles,
    locator: &mut Locator,
    options: Options,
    host: &dyn Host,
) -> Result<Ingested> {
    let mut late = Vec::new();
    loop {
        let mut reader = Reader::open(files, &late)?;
        let mut pass = Pass::new(options);
        while reader.advance().await? {
            pass.take_batch(&reader, locator).await;
            reader.check_growth(pass.size())?;
            host.progress(reader.progress())?;
        }
        let is_first_pass = late.is_empty();
        let (header, came_late) = reader.finish();
        // When the file is too disordered for the queue, samples can overtake the maps that they need.
        if is_first_pass && pass.was_misled() && !came_late.is_empty() {
            late = came_late;
        } else {
            return Ok(pass.finish(header));
        }
    }
}
