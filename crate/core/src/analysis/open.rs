//! Opens what the inputs hold: a recording, or a profile that comes with its names.

use super::inputs::{Named, Subject, sort_inputs};
use super::{Analysis, Inputs};
use crate::binary::{Library, Locator};
use crate::error::Result;
use crate::host::Host;
use crate::import;
use crate::snapshot::Snapshot;

pub enum Opened {
    Recording(Box<Analysis>),
    Named(Box<NamedProfile>),
}

/// A snapshot or another tool's profile that is still to be read.
pub struct NamedProfile {
    named: Named,
    library: Library,
}

impl Analysis {
    /// Finds the profile among the inputs by its content.
    pub async fn open(inputs: Inputs, host: &dyn Host) -> Result<Self> {
        match Self::open_recording(inputs, host).await? {
            Opened::Recording(analysis) => Ok(*analysis),
            Opened::Named(profile) => profile.read(host),
        }
    }

    /// Stops short of other kinds of profile, whose readers the page has yet to load.
    pub async fn open_recording(inputs: Inputs, host: &dyn Host) -> Result<Opened> {
        let (mut library, options) = (Library::default(), inputs.options);
        Ok(match sort_inputs(inputs, &mut library, host).await?.subject()? {
            Subject::Recording(files) => {
                let mut analysis = Box::new(Self { files: Some(files), ..Self::default() });
                analysis.rebuild(library, options, host).await?;
                Opened::Recording(analysis)
            }
            Subject::Named(named) => Opened::Named(Box::new(NamedProfile { named, library })),
        })
    }
}

impl NamedProfile {
    pub fn read(self, host: &dyn Host) -> Result<Analysis> {
        let mut analysis = Analysis { locator: Locator::new(self.library), ..Analysis::default() };
        match self.named {
            Named::Snapshot(file) => (analysis.profile, analysis.known_code) = Snapshot::read(&file)?.into_profile(),
            Named::Import(format, file, damage) => {
                analysis.profile = import::read(format, &file, host)?;
                analysis.profile.recording.flaws.damage.extend(damage);
            }
        }
        Ok(analysis)
    }
}
