//! Builds the name and line layers of a whole recording, one binary at a time.

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

use super::describe::{Description, Step};
use super::judge::judge;
use crate::binary::{Image, Locator, Wanted};
use crate::error::Result;
use crate::host::{Host, Progress, Stage};
use crate::model::*;

/// Binaries described side by side, between two reports of progress.
const BATCH: usize = 32;

pub struct NameLayer {
    pub names: Names,
    pub tree: CallTree,
    pub files: Column<BinaryId, BinaryFiles>,
}

/// What the files say about every frame.
struct Descriptions {
    binaries: Column<BinaryId, (Arc<Image>, Description)>,
    /// Each frame's index among its binary's described addresses.
    places: Column<FrameId, Option<u32>>,
}

impl Descriptions {
    async fn new(
        recording: &Recording,
        wanted: &Column<BinaryId, Wanted>,
        locator: &mut Locator,
        with_lines: bool,
        host: &dyn Host,
    ) -> Result<Self> {
        let mut frames: Column<BinaryId, Vec<FrameId>> = vec![Vec::new(); wanted.len()].into();
        recording.frames.entries().for_each(|(id, frame)| frames[frame.binary].push(id));
        let mut described = Self { binaries: Column::default(), places: vec![None; recording.frames.len()].into() };

        for batch in wanted.ids().collect_vec().chunks(BATCH) {
            host.progress(Progress {
                stage: Stage::Naming,
                done: described.binaries.len() as u64,
                total: wanted.len() as u64,
            })?;
            let mut jobs = Vec::new();
            for &binary in batch {
                let image =
                    if frames[binary].is_empty() { Arc::default() } else { locator.image(&wanted[binary]).await };
                let addresses = described.place(recording, &frames[binary], &image);
                jobs.push((binary, image, addresses));
            }
            let describe =
                |(_, image, addresses): &(_, Arc<Image>, Vec<u64>)| Description::new(image, &[], addresses, with_lines);
            let descriptions: Vec<_> = jobs.par_iter().with_max_len(1).map(describe).collect();
            for ((binary, image, addresses), description) in jobs.into_iter().zip(descriptions) {
                let description =
                    description.with_split_files(locator, &wanted[binary].binary, &image, &addresses, with_lines).await;
                described.binaries.push((image, description));
            }
        }
        Ok(described)
    }

    /// The distinct addresses of these frames, sorted.
    fn place(&mut self, recording: &Recording, frames: &[FrameId], image: &Image) -> Vec<u64> {
        let placed = frames
            .iter()
            .filter_map(|&frame| Some((image.address_of(recording.frames[frame].lookup_offset())?, frame)));
        let mut addresses = Vec::new();
        for (address, frame) in placed.sorted_unstable() {
            if addresses.last() != Some(&address) {
                addresses.push(address);
            }
            self.places[frame] = Some(addresses.len() as u32 - 1);
        }
        addresses
    }

    fn chain(&self, id: FrameId, frame: &Frame) -> &[Step] {
        let unnamed = &[Step { name: None, line: None }][..];
        self.places[id].map_or(unnamed, |place| self.binaries[frame.binary].1.chain(place as usize))
    }
}

pub async fn find_names(
    recording: &Recording,
    wanted: &Column<BinaryId, Wanted>,
    locator: &mut Locator,
    host: &dyn Host,
) -> Result<NameLayer> {
    let mut described = Descriptions::new(recording, wanted, locator, false, host).await?;
    let mut names = Names::default();
    let (mut first_function, mut files) = (Column::<BinaryId, usize>::default(), Column::default());
    for (binary, (image, description)) in recording.binaries.ids().zip(described.binaries.iter_mut()) {
        first_function.push(names.functions.len());
        for name in std::mem::take(&mut description.names) {
            names.functions.push(Function { name, binary: Some(binary), kind: FunctionKind::Named });
        }
        files.push(files_report(image, description));
    }

    let binary_names: Column<BinaryId, _> = recording.binaries.iter().map(Binary::name).collect();
    let mut unnamed = hashbrown::HashMap::new();
    for (id, frame) in recording.frames.entries() {
        let Frame { binary, offset, .. } = *frame;
        for step in described.chain(id, frame) {
            names.chains.push(match step.name {
                Some(name) => FunctionId::new(first_function[binary] + name as usize),
                None => *unnamed.entry((binary, offset)).or_insert_with(|| {
                    let name = unnamed_function(&recording.binaries[binary], &binary_names[binary], offset);
                    names.functions.push(Function { name, binary: Some(binary), kind: FunctionKind::Unnamed })
                }),
            });
        }
        names.push_chain([]);
    }
    let tree = CallTree::build(recording, &mut names, |names, verdict, outermost, next| {
        judge(recording, names, verdict, outermost, next)
    });
    Ok(NameLayer { names, tree, files })
}

fn unnamed_function(binary: &Binary, binary_name: &str, offset: u64) -> String {
    match binary.kind {
        BinaryKind::Kernel { anchor: Some(anchor) } if offset >= anchor.address => {
            format!("{binary_name}+{:#x}", offset - anchor.address)
        }
        BinaryKind::Anonymous { .. } => format!("[anonymous]+{offset:#x}"),
        _ => format!("{binary_name}+{offset:#x}"),
    }
}

fn files_report(image: &Image, description: &Description) -> BinaryFiles {
    let mut files = image.files.clone();
    files
        .missing_parts
        .extend(description.missing_units.iter().map(|unit| String::from_utf8_lossy(&unit.path).into_owned()));
    if let (Some(damage), Some(debug)) = (&description.damage, &files.debug_info) {
        let reason = format!("part of its debug info is damaged ({damage})");
        files.rejected.push(Rejection { path: debug.path.clone(), cause: RejectionCause::Damaged, reason });
    }
    files
}

pub async fn find_lines(
    profile: &Profile,
    wanted: &Column<BinaryId, Wanted>,
    locator: &mut Locator,
    host: &dyn Host,
) -> Result<Lines> {
    let Profile { recording, names, .. } = profile;
    let described = Descriptions::new(recording, wanted, locator, true, host).await?;
    let mut files = Distinct::default();
    let mut file_ids = |(_, description): &(_, Description)| -> Column<SourceFileId, _> {
        description.files.iter().map(|file| SourceFileId::new(files.insert_full(file.clone()).0)).collect()
    };
    let file_ids: Column<BinaryId, _> = described.binaries.iter().map(&mut file_ids).collect();
    let mut lines = vec![None; names.chains.len()];
    for (id, frame) in recording.frames.entries() {
        for (slot, step) in lines[names.chain_range(id)].iter_mut().zip(described.chain(id, frame)) {
            *slot = step.line.map(|line| SourceLine { file: file_ids[frame.binary][line.file], ..line });
        }
    }
    Ok(Lines { files: files.into_iter().collect(), lines })
}
