//! Sorts what the user handed over into the recording and the files that serve it.

use std::rc::Rc;

use itertools::Itertools;

use super::{Options, Place, PlaceKind, ThisMachine};
use crate::binary::{HEAD_BYTES, Library};
use crate::error::{Error, Result};
use crate::host::Host;
use crate::import::{self, ImportFormat};
use crate::model::file_name;
use crate::perfdata::{RecordingFiles, is_recording, why_not_a_recording};
use crate::snapshot::is_snapshot;
use crate::source::{Folder, InputFile, Unpacked, unpack};

#[derive(Default)]
pub struct Inputs {
    /// Files and archives, among which may be the recording.
    pub files: Vec<InputFile>,
    /// Folders to search, at whose top may be the recording.
    pub folders: Vec<Rc<dyn Folder>>,
    /// Files and archives that only serve the recording.
    pub symbol_files: Vec<InputFile>,
    /// Further folders to look in, in this order.
    pub places: Vec<Place>,
    pub this_machine: Option<ThisMachine>,
    pub options: Options,
}

pub enum Subject {
    Recording(RecordingFiles),
    Named(Named),
}

pub enum Named {
    Snapshot(InputFile),
    /// With what is wrong with its wrapping.
    Import(ImportFormat, InputFile, Vec<String>),
}

/// The files that may be the recording, each with what its first bytes say that it is.
#[derive(Default)]
pub struct Contenders {
    files: Vec<(InputFile, Content)>,
    /// The first that is named like a recording, whatever it holds.
    meant: Option<InputFile>,
    failures: Vec<(String, Error)>,
    /// What is wrong with the archives that they came in.
    problems: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Content {
    Recording,
    Snapshot,
    Import(ImportFormat),
    Other,
}

impl Content {
    fn of(head: &[u8]) -> Self {
        if is_recording(head) {
            Self::Recording
        } else if is_snapshot(head) {
            Self::Snapshot
        } else {
            import::recognise(head).map_or(Self::Other, Self::Import)
        }
    }
}

fn is_named_like_recording(path: &str) -> bool {
    file_name(path).split('.').any(|part| part == "data")
}

/// `data.3`, one CPU's records in a recording made with `--threads`.
fn part_number(main: &InputFile, file: &InputFile) -> Option<u32> {
    file.path.strip_prefix(&main.path)?.strip_prefix('.')?.parse().ok().filter(|_| main.name() == "data")
}

/// Puts everything into `library`. A file that cannot be read is noted there and costs nothing else.
pub async fn sort_inputs(inputs: Inputs, library: &mut Library, host: &dyn Host) -> Result<Contenders> {
    let mut contenders = Contenders::default();
    library.begin_batch();
    contenders.take(inputs.files, library, host)?;
    for folder in inputs.folders {
        if !contenders.files.iter().any(|&(_, content)| content == Content::Recording) {
            let mut files = Vec::new();
            for entry in folder.list(b"").await {
                let name = String::from_utf8_lossy(&entry.name).into_owned();
                if !entry.is_folder && is_named_like_recording(&name) {
                    folder
                        .open(&entry.name)
                        .await
                        .map_or_else(|error| contenders.failures.push((name, error)), |file| files.extend(file));
                }
            }
            contenders.take(files, library, host)?;
        }
        library.add_place(Place { folder, kind: PlaceKind::Supplied });
    }
    Contenders::default().take(inputs.symbol_files, library, host)?;
    inputs.places.into_iter().for_each(|place| library.add_place(place));
    if let Some(machine) = inputs.this_machine {
        library.set_this_machine(machine);
    }
    Ok(contenders)
}

impl Contenders {
    fn take(&mut self, files: Vec<InputFile>, library: &mut Library, host: &dyn Host) -> Result<()> {
        for file in files {
            let path = file.path.clone();
            let outcome = unpack(file, host).and_then(|Unpacked { files, problems }| {
                library.problems.extend_from_slice(&problems);
                self.problems.extend(problems);
                // Packages have `.data` files of their own.
                let is_meant = |file: &&InputFile| {
                    is_named_like_recording(&file.path) && (files.len() == 1 || file.name().starts_with("perf"))
                };
                self.meant = self.meant.take().or_else(|| files.iter().find(is_meant).cloned());
                for file in files {
                    let head = file.bytes.read(0, HEAD_BYTES)?;
                    library.add_file(file.clone(), &head);
                    self.files.push((file, Content::of(&head)));
                }
                Ok(())
            });
            match outcome {
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => {
                    library.problems.push(error.to_string());
                    self.failures.push((path, error));
                }
                Ok(()) => {}
            }
        }
        Ok(())
    }

    /// The problems of the layers around `file`. Each starts with its layer's path, which may have a suffix.
    fn damage_around(&self, file: &InputFile) -> Vec<String> {
        let is_around = |problem: &&String| {
            problem.starts_with(&file.path)
                || problem.split_once(" is ").is_some_and(|(path, _)| file.path.starts_with(path))
        };
        self.problems.iter().filter(is_around).cloned().collect()
    }

    pub fn hold_a_profile(&self) -> bool {
        self.files.iter().any(|&(_, content)| content != Content::Other)
    }

    pub fn subject(self) -> Result<Subject> {
        let recordings = self.files.iter().filter(|(_, content)| *content == Content::Recording).map(|(file, _)| file);
        // perf keeps the previous recording beside the new one.
        if let Some(main) = only_one(recordings.min_set_by_key(|file| file.name().ends_with(".old")), |file| file)? {
            let parts = self.files.iter().filter_map(|(file, _)| Some((part_number(main, file)?, file.clone())));
            let parts = parts.sorted_by_key(|&(number, _)| number).map(|(_, file)| file).collect();
            return Ok(Subject::Recording(RecordingFiles {
                main: main.clone(),
                parts,
                damage: self.damage_around(main),
            }));
        }
        let snapshots = self.files.iter().filter(|(_, content)| *content == Content::Snapshot).map(|(file, _)| file);
        if let Some(file) = only_one(snapshots.collect(), |file| file)? {
            return Ok(Subject::Named(Named::Snapshot(file.clone())));
        }
        let imports = self.files.iter().filter_map(|(file, content)| {
            if let Content::Import(format) = content { Some((*format, file)) } else { None }
        });
        if let Some((format, file)) = only_one(imports.collect(), |(_, file)| file)? {
            return Ok(Subject::Named(Named::Import(format, file.clone(), self.damage_around(file))));
        }

        let failure = self.failures.iter().min_by_key(|(path, _)| !is_named_like_recording(path));
        let why_not = |file: &InputFile| {
            let cause = file.bytes.read(0, HEAD_BYTES).map(|head| why_not_a_recording(file.name(), &head));
            self.damage_around(file).into_iter().chain([cause.unwrap_or_else(|error| error.to_string())]).join(" ")
        };
        Err(match (&self.meant, failure, &self.files[..]) {
            (Some(file), ..) => Error::Unusable(why_not(file)),
            (None, Some((_, error)), _) => error.clone(),
            (None, None, [(file, _)]) => Error::NoRecording(why_not(file)),
            (None, None, []) if !self.problems.is_empty() => Error::NoRecording(self.problems.join(" ")),
            _ => Error::NoRecording(
                "There is no recording among these files. Supply the perf.data that perf record wrote.".into(),
            ),
        })
    }
}

fn only_one<T>(mut found: Vec<T>, file: impl Fn(&T) -> &InputFile) -> Result<Option<T>> {
    if found.len() > 1 {
        let names = found.iter().take(4).map(|found| &file(found).path).join(", ");
        return Err(Error::Unusable(format!(
            "There are {} recordings here ({names}). Open one, and compare it with another if you like.",
            found.len()
        )));
    }
    Ok(found.pop())
}
