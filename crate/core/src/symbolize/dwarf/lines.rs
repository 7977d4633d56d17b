//! One unit's line table.

use gimli::{DebugLine, DebugLineOffset, IncompleteLineProgram};

use super::unit::{Unit, join_path};
use super::{Search, Slice};
use crate::error::Result;
use crate::model::{Distinct, Id, SourceFile, SourceFileId, SourceLine};

pub struct LineTable {
    bytes: Vec<u8>,
    endian: gimli::RunTimeEndian,
    address_size: u8,
    /// By DWARF's file number. Each enters the description's files when a line first needs it.
    files: Vec<(Option<SourceFile>, Option<SourceFileId>)>,
}

impl LineTable {
    pub fn read(unit: &Unit) -> Result<Option<Self>> {
        let (file, Some(start)) = (&unit.file, unit.root.line_program) else { return Ok(None) };
        let bytes = file.line.read(start, file.length_at(&file.line, start)?)?;
        let mut table =
            Self { bytes, endian: file.endian, address_size: unit.encoding.address_size, files: Vec::new() };
        let program = table.program()?;
        let header = program.header();
        // From version 5 on the table names the compiler's directory itself, so the unit need not.
        let own_base = || unit.text(header.directory(0)?);
        let base = unit.root_text(&[gimli::DW_AT_comp_dir])?.or_else(own_base).unwrap_or_default();
        let source_file = |entry: &gimli::FileEntry<Slice>| {
            // Directory zero is the compiler's own, which the others count from.
            let directory = entry
                .directory(header)
                .filter(|_| entry.directory_index() != 0)
                .and_then(|directory| unit.text(directory));
            let path = join_path(&base, &join_path(&directory.unwrap_or_default(), &unit.text(entry.path_name())?));
            Some(SourceFile {
                path: tidy(&String::from_utf8_lossy(&path)),
                md5: header.file_has_md5().then(|| *entry.md5()),
            })
        };
        let files = (0..=header.file_names().len() as u64)
            .map(|number| (header.file(number).and_then(source_file), None))
            .collect();
        table.files = files;
        Ok(Some(table))
    }

    fn program(&self) -> Result<IncompleteLineProgram<Slice<'_>>> {
        Ok(DebugLine::new(&self.bytes, self.endian).program(DebugLineOffset(0), self.address_size, None, None)?)
    }

    /// Line zero is code that belongs to no line.
    pub fn line(&mut self, file: u64, line: u64, files: &mut Distinct<SourceFile>) -> Option<SourceLine> {
        let line = line.try_into().ok().filter(|&line| line != 0)?;
        let (source, id) = self.files.get_mut(usize::try_from(file).ok()?)?;
        if let Some(source) = source.take() {
            *id = Some(SourceFileId::new(files.insert_full(source).0));
        }
        Some(SourceLine { file: (*id)?, line })
    }

    /// Gives a line to each address that the table covers and that has none yet.
    pub fn assign(&mut self, search: &mut Search) -> Result<()> {
        search.effort.allow_for(self.bytes.len());
        let mut rows = self.program()?.rows();
        let (mut found, mut previous, mut is_dropped) = (Vec::new(), None, false);
        while let Some((_, row)) = rows.next_row()? {
            match previous {
                Some((start, file, line)) if !is_dropped && start < row.address() => {
                    let indices = search.within(start..row.address());
                    search.effort.look_at(indices.len())?;
                    found.extend((!indices.is_empty()).then_some((indices, file, line)));
                }
                Some(_) => {}
                None => is_dropped = row.address() == 0 && !search.has_code_at_zero,
            }
            previous =
                (!row.end_sequence()).then(|| (row.address(), row.file_index(), row.line().map_or(0, u64::from)));
        }
        for (indices, file, line) in found {
            for unset in search.found.lines[indices].iter_mut().filter(|line| line.is_none()) {
                *unset = self.line(file, line, &mut search.found.files);
            }
        }
        Ok(())
    }
}

/// One spelling for a file that different units reach by different routes.
fn tidy(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for (index, part) in path.split('/').enumerate() {
        match part {
            "." => {}
            "" if index > 0 => {}
            ".." if parts.last().is_some_and(|last| !matches!(*last, "" | "..")) => drop(parts.pop()),
            part => parts.push(part),
        }
    }
    parts.join("/")
}
