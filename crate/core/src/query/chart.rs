//! Lays out the flame chart: one stack is chosen for each pixel, and neighbours share the boxes they have in common.

use std::ops::Range;

use hashbrown::HashMap;
use itertools::Itertools;

use super::bins::Axis;
use super::flame::MAX_PIXELS;
use super::search::SearchHits;
use super::selection::whole_time;
use super::shape::Shape;
use super::transform::{Identity, Recipe};
use super::*;
use crate::error::Result;
use crate::model::{Activity, FunctionId, SeriesId};

const MAX_THREADS: usize = 200;
/// Enough samples to tell the usual time between two, or the typical stack of a pixel.
const ENOUGH_GAPS: usize = 1000;
const ENOUGH_STACKS: usize = 32;

#[derive(Clone, Copy)]
struct Piece {
    node: u32,
    is_wait: bool,
    weight: u64,
}

#[derive(Default, Clone)]
struct Pixel {
    /// The samples whose cost belongs here.
    pieces: Vec<Piece>,
    /// The stack of a sample that reaches over the pixel.
    covered_by: Option<Piece>,
}

impl Pixel {
    /// The median in depth-first order lies under every call that most of the samples share.
    fn stack(&self) -> Option<u32> {
        if let Some(piece) = self.covered_by.filter(|piece| piece.is_wait || self.pieces.is_empty()) {
            return Some(piece.node);
        }
        let some = self.pieces.iter().step_by(self.pieces.len() / ENOUGH_STACKS + 1).sorted_by_key(|piece| piece.node);
        let mut rest = some.clone().map(|piece| piece.weight as f64).sum::<f64>() / 2.0;
        let median = some.into_iter().find_or_last(|piece| {
            rest -= piece.weight as f64;
            rest <= 0.0
        });
        median.map(|piece| piece.node)
    }
}

/// One thread's samples.
struct Strand<'a> {
    selection: Selection<'a>,
    series: &'a [SeriesId],
}

impl Strand<'_> {
    fn for_each(&self, range: Range<u64>, mut visit: impl FnMut(Hit, bool)) {
        self.selection.within(range).for_each(self.series, |hit| visit(hit, hit.series.activity != Activity::Running));
    }

    /// The time that the samples span, and the usual time from one to the next while the thread runs.
    fn measure(&self, whole: Range<u64>) -> (Range<u64>, u64) {
        let (mut start, mut end, mut gaps, mut previous) = (whole.end, whole.start, Vec::new(), None);
        self.for_each(whole.clone(), |hit, is_wait| {
            (start, end) = (start.min(hit.time), end.max(hit.time + if is_wait { hit.weight } else { 0 }));
            if !is_wait && gaps.len() < ENOUGH_GAPS {
                gaps.extend(previous.replace(hit.time).and_then(|previous| hit.time.checked_sub(previous)));
            }
        });
        gaps.sort_unstable();
        let interval = gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(0).max(1);
        (if start <= end { start..end.saturating_add(interval) } else { whole }, interval)
    }
}

impl Queries<'_> {
    pub fn flame_chart(self, request: &FlameChartRequest) -> Result<FlameChart> {
        let (recording, filter, series) =
            (&self.profile.recording, &request.scope.filter, self.series(&request.scope)?);
        let (groups, totals) = (self.groups(Grouping::Thread), self.group_totals(filter, series, Grouping::Thread));
        let threads = costliest(&totals, MAX_THREADS, |group| groups.labels[group].clone());
        let asked =
            request.tid.and_then(|tid| groups.find(&Key::Thread { tid })).filter(|&group| !totals[group].is_empty());
        let thread = asked.or_else(|| groups.find(&threads.first()?.label.key)).filter(|_| self.overview().has_times);
        let strand = Strand { selection: self.select(filter).of_group(&groups, thread), series };
        let (extent, interval) = strand.measure(whole_time(recording));
        let width = request.width.clamp(1.0, MAX_PIXELS);
        let axis =
            Axis::new(request.range.map_or(extent, |range| range.nanoseconds(recording)), (width as usize).max(1));

        let recipe = Recipe::new(filter, Identity::Function);
        let (shape, found) = (self.shape(&recipe), self.find(request.search.as_ref(), &recipe));
        let mut pixels = vec![Pixel::default(); axis.bins];
        let (mut total, mut matched) = (Tally::default(), Tally::default());
        let piece = |hit: Hit, is_wait| Piece { node: self.node_of(&shape, hit), is_wait, weight: hit.weight };
        let cover = |pixels: &mut [Pixel], piece: Piece, time: Range<u64>| {
            let [first, end] = [time.start, time.end].map(|time| (axis.position(time).round() as usize).min(axis.bins));
            for pixel in pixels[first..end]
                .iter_mut()
                .filter(|pixel| piece.is_wait || !pixel.covered_by.is_some_and(|p| p.is_wait))
            {
                pixel.covered_by = Some(piece);
            }
        };
        // A sample reaches to the next unless that is unusually late, so jitter leaves no holes.
        let reach = interval.saturating_add(interval / 2);
        strand.for_each(axis.range.start.saturating_sub(reach)..axis.range.start, |hit, is_wait| {
            if !is_wait {
                cover(&mut pixels, piece(hit, false), hit.time..hit.time.saturating_add(reach));
            }
        });
        strand.for_each(axis.range.clone(), |hit, is_wait| {
            let piece = piece(hit, is_wait);
            cover(&mut pixels, piece, hit.time..hit.time.saturating_add(if is_wait { hit.weight } else { reach }));
            pixels[axis.bin(hit.time + if is_wait { hit.weight / 2 } else { 0 })].pieces.push(piece);
            total += Tally::of(hit.weight);
            if found.has_leaf(self.leaves().of_sample[hit.id][hit.index]) {
                matched += Tally::of(hit.weight);
            }
        });

        let mut chart = FlameChart {
            thread: thread.map(|group| groups.labels[group].clone()),
            threads,
            range: TimeRange::of(axis.range.clone(), recording),
            total,
            search: found.result(|| matched),
            ..FlameChart::default()
        };
        let rows = request.first_row.unwrap_or(0) as usize..request.rows.unwrap_or(u32::MAX) as usize;
        let (boxes, depth) = join_pixels(&shape, &pixels, rows.clone());
        (chart.rows, chart.deeper) = (depth.min(rows.end) as u32, depth > rows.end);
        self.fill_chart(&mut chart, &shape, &found, &boxes, width / axis.bins as f64);
        Ok(chart)
    }

    fn fill_chart(self, chart: &mut FlameChart, shape: &Shape, found: &SearchHits, boxes: &[ChartBox], scale: f64) {
        let mut label_numbers: HashMap<FunctionId, u32> = HashMap::new();
        for ChartBox { node, depth, pixels, amount, waited } in boxes {
            let function = shape.nodes.function[*node as usize];
            chart.label.0.push(*label_numbers.entry(function).or_insert_with(|| {
                chart.labels.push(self.function_label(function));
                chart.labels.len() as u32 - 1
            }));
            chart.depth.0.push(*depth);
            chart.left.0.push(pixels.start as f64 * scale);
            chart.width.0.push(pixels.len() as f64 * scale);
            chart.cost.0.push(amount.cost as f64);
            chart.samples.0.push(amount.samples);
            chart.flags.0.push(u32::from(shape.nodes.flags[*node as usize]) | found.flag(function));
            chart.off_cpu_cost.0.push(*waited);
        }
    }
}

struct ChartBox {
    node: u32,
    depth: u32,
    pixels: Range<usize>,
    amount: Tally,
    waited: f64,
}

/// The boxes in `rows`, and the depth of the deepest stack.
fn join_pixels(shape: &Shape, pixels: &[Pixel], rows: Range<usize>) -> (Vec<ChartBox>, usize) {
    let (mut boxes, mut deepest) = (Vec::<ChartBox>::new(), 0);
    // The current pixel's stack and the indices of its boxes, outermost first.
    let (mut path, mut open) = (Vec::new(), Vec::<usize>::new());
    for (x, pixel) in pixels.iter().chain([&Pixel::default()]).enumerate() {
        let stack = pixel.stack().unwrap_or(0);
        while let Some(closed) = open.pop_if(|&mut top| !shape.holds(boxes[top].node, stack)) {
            boxes[closed].pixels.end = x;
            if let Some(&parent) = open.last() {
                let ChartBox { amount, waited, .. } = boxes[closed];
                boxes[parent].amount += amount;
                boxes[parent].waited += waited;
            }
        }
        let shared = path.partition_point(|&node| shape.holds(node, stack));
        path.truncate(shared);
        let last_shared = path.last().copied();
        path.extend(shape.nodes.ancestry(stack).take_while(|&node| Some(node) != last_shared));
        path[shared..].reverse();
        deepest = deepest.max(path.len());
        for (depth, &node) in path.iter().enumerate().take(rows.end).skip(shared.max(rows.start)) {
            open.push(boxes.len());
            boxes.push(ChartBox { node, depth: depth as u32, pixels: x..x, amount: Tally::default(), waited: 0.0 });
        }
        for piece in &pixel.pieces {
            let holding = open.partition_point(|&index| shape.holds(boxes[index].node, piece.node));
            if let Some(&innermost) = open[..holding].last() {
                boxes[innermost].amount += Tally::of(piece.weight);
                boxes[innermost].waited += if piece.is_wait { piece.weight as f64 } else { 0.0 };
            }
        }
    }
    (boxes, deepest)
}
