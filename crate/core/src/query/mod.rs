//! Filters, trees, flame boxes, tables and timeline bins: everything that a view asks of a profile.
//!
//! [`Queries::answer`] is the way in. A filter becomes a [`Selection`] of samples and, through its transforms, a
//! shape of the call tree. The selection's samples are added up in cells, and every tree node is a range of cells.

mod api;
mod bins;
mod cache;
mod cells;
mod chart;
mod code;
mod compare;
mod first;
mod flame;
mod flat;
mod function;
mod groups;
mod labels;
mod lines;
mod lookup;
mod memo;
mod search;
mod selection;
mod shape;
mod shorten;
mod summary;
mod table;
mod timeline;
mod tracks;
mod transform;
mod tree;
mod tree_table;

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

pub use api::*;
pub use cache::{Queries, QueryCache};
pub(crate) use code::{Annotator, Listing};
pub use first::{FirstRequest, FirstResponse};
use memo::Memo;
pub(crate) use selection::seconds;
pub use selection::{Hit, Selection};
pub(crate) use shape::Shape;
pub(crate) use transform::{Identity, Recipe};
pub(crate) use tree::{Item, TreeKind};

use crate::error::{Error, Result};
use crate::findings::{files_panel, findings, stack_health};
use crate::model::{Column, FunctionId};

/// No node, leaf, group or row.
const NONE: u32 = u32::MAX;
/// Each event in a table costs memory for every distinct stack, and a recording may hold hundreds of tracepoints.
const MAX_COLUMNS: usize = 16;
const INLINED: u8 = FLAG_INLINED as u8;
const INFERRED: u8 = FLAG_INFERRED as u8;

type FunctionMask = Column<FunctionId, bool>;

impl Request {
    /// Whether the answer is only right once the profile's lines are loaded.
    pub fn needs_lines(&self) -> bool {
        matches!(self, Self::HotLines { .. } | Self::Table(TableRequest { table: TableKind::Files, .. }))
    }
}

impl<'a> Queries<'a> {
    pub fn answer(self, request: &Request, baseline: Option<Queries<'a>>) -> Result<Response> {
        Ok(match request {
            Request::Overview => Response::Overview(self.overview().clone()),
            Request::BaselineOverview => {
                Response::BaselineOverview(compare::require_baseline(baseline)?.overview().clone())
            }
            Request::Diagnosis => Response::Diagnosis {
                findings: findings(self.profile),
                health: stack_health(self.profile),
                files: files_panel(self.profile),
                baseline_findings: baseline.map(|baseline| findings(baseline.profile)).unwrap_or_default(),
                baseline_files: baseline.map(|baseline| files_panel(baseline.profile)),
            },
            Request::Report { filter } => Response::Report { report: self.report(filter) },
            Request::FilterStatus { scope } => Response::FilterStatus(self.filter_status(scope)?),
            Request::Summary { scope } => Response::Summary(self.summary(scope)?),
            Request::FlameGraph(request) => Response::FlameGraph(self.flame_graph(request, baseline, false)?),
            Request::FlameChart(request) => Response::FlameChart(self.flame_chart(request)?),
            Request::HeatMap(request) => Response::HeatMap(self.heat_map(request)?),
            Request::Table(request) => Response::Table(self.table(request)?),
            Request::Changes(request) => Response::Changes(self.changes(request, baseline)?),
            Request::Function { scope, function } => Response::Function(self.function_details(scope, function)?),
            Request::HotLines { scope, function } => Response::HotLines(self.hot_lines(scope, function)?),
            Request::Code(_) | Request::Instructions { .. } | Request::RowOfLine { .. } | Request::Source { .. } => {
                return Err(Error::unusable("Code comes from the files, which only an analysis has."));
            }
            Request::Timeline(request) => Response::Timeline(self.timeline(request)?),
            Request::Moment(request) => Response::Moment(self.moment(request)?),
        })
    }
}

/// The rows to return of a list. A window that lies past its end, as after a filter, shows the last rows instead.
fn window(length: usize, offset: u32, count: u32) -> Range<usize> {
    let (offset, count) = (offset as usize, count as usize);
    let start = if offset < length { offset } else { length.saturating_sub(count) };
    start..start.saturating_add(count).min(length)
}

/// The costliest amounts that are not empty, labelled by their index.
fn costliest(amounts: &[Tally], limit: usize, label: impl Fn(usize) -> Label) -> Vec<Ranked> {
    let ran = amounts.iter().enumerate().filter(|(_, amount)| !amount.is_empty());
    let top = ran.k_smallest_by_key(limit, |&(index, amount)| (Reverse((amount.cost, amount.samples)), index));
    top.map(|(index, &amount)| Ranked { label: label(index), amount }).collect()
}
