//! Owns the stages and their caches. It is the only part of the core that the shells drive.

mod answer;
mod code;
mod inputs;
mod open;
mod pack;
mod share;

use std::sync::Arc;

pub use inputs::Inputs;
use inputs::sort_inputs;
pub use open::{NamedProfile, Opened};

use crate::binary::{Image, Library, Locator};
pub use crate::binary::{Place, PlaceKind, ThisMachine};
use crate::error::Result;
use crate::host::Host;
pub use crate::ingest::Options;
use crate::ingest::{Ingested, Needs, ingest};
use crate::model::{BinaryId, KnownCode, Profile, Recording};
use crate::perfdata::RecordingFiles;
use crate::query::{Listing, Queries, QueryCache};
use crate::symbolize::{NameLayer, find_lines, find_names};

/// One open recording. A change that fails or is cancelled leaves it as it was.
#[derive(Default)]
pub struct Analysis {
    profile: Profile,
    cache: QueryCache,
    /// `None` for a profile that came with its names.
    files: Option<RecordingFiles>,
    options: Options,
    needs: Needs,
    locator: Locator,
    /// The code and source files of the functions annotated so far, which stand in for the supplied files.
    known_code: KnownCode,
    /// Of the last function annotated.
    listing: Option<Listing>,
}

impl Analysis {
    /// Takes more binaries, debug files and folders. Says whether they hold a profile of their own.
    pub async fn add(&mut self, inputs: Inputs, host: &dyn Host) -> Result<bool> {
        let mut library = self.locator.library.clone();
        let holds_profile = sort_inputs(inputs, &mut library, host).await?.hold_a_profile();
        self.rebuild(library, self.options, host).await?;
        Ok(holds_profile)
    }

    pub async fn set_options(&mut self, options: Options, host: &dyn Host) -> Result<()> {
        self.rebuild(self.locator.library.clone(), options, host).await
    }

    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    pub fn queries(&self) -> Queries<'_> {
        Queries::new(&self.profile, &self.cache)
    }

    /// Fills in the profile's lines, if they are not there yet.
    pub async fn load_lines(&mut self, host: &dyn Host) -> Result<()> {
        if self.profile.lines.is_none() {
            self.profile.lines = Some(find_lines(&self.profile, &self.needs.wanted, &mut self.locator, host).await?);
        }
        Ok(())
    }

    /// The binary's code and symbols, as far as the files give them.
    async fn image(&mut self, binary: BinaryId) -> Arc<Image> {
        if self.files.is_some() { self.locator.image(&self.needs.wanted[binary]).await } else { Arc::default() }
    }

    /// Redoes the names, and reads the recording again only if its stacks would come out differently.
    async fn rebuild(&mut self, library: Library, options: Options, host: &dyn Host) -> Result<()> {
        let mut locator = Locator::new(library);
        let Some(files) = &self.files else {
            // Only source files can serve a profile that came with its names.
            self.known_code.sources.retain(|_, found| found.is_some());
            self.locator = locator;
            return Ok(());
        };
        let is_read = !self.profile.recording.events.is_empty() && options == self.options;
        let reread = if is_read && self.unwinds_alike(&mut locator).await {
            None
        } else {
            Some(ingest(files, &mut locator, options, host).await?)
        };

        let (recording, needs): (&Recording, &Needs) =
            reread.as_ref().map_or((&self.profile.recording, &self.needs), |read| (&read.recording, &read.needs));
        locator.describe(&recording.info, needs.kernel.as_ref());
        let NameLayer { names, tree, files } = find_names(recording, &needs.wanted, &mut locator, host).await?;

        if let Some(Ingested { recording, needs }) = reread {
            (self.profile.recording, self.needs) = (recording, needs);
        }
        let recording = std::mem::take(&mut self.profile.recording);
        self.profile =
            Profile { recording, names, tree, lines: None, files, file_problems: locator.library.problems.clone() };
        (self.cache, self.options, self.locator) = (QueryCache::default(), options, locator);
        (self.known_code, self.listing) = (KnownCode::default(), None);
        Ok(())
    }

    async fn unwinds_alike(&self, locator: &mut Locator) -> bool {
        locator.describe(&self.profile.recording.info, self.needs.kernel.as_ref());
        for (wanted, before) in &self.needs.unwound_with {
            if !locator.image(wanted).await.unwinds_like(before) {
                return false;
            }
        }
        true
    }
}
