//! Lays out the flame graph, plain or differential.

use std::cell::RefMut;

use hashbrown::HashMap;
use itertools::Itertools;

use super::compare::Baseline;
use super::search::SearchHits;
use super::transform::{Identity, Recipe};
use super::tree::{Item, Tree, TreeKind};
use super::*;
use crate::error::Result;
use crate::model::Activity;

/// Above any screen, and low enough that a wrong request cannot exhaust memory.
pub(super) const MAX_PIXELS: f64 = 16384.0;

const COST: usize = 0;
const WAITS: usize = 1;

struct Side<'a> {
    queries: Queries<'a>,
    tree: RefMut<'a, Tree>,
    found: SearchHits,
    scale: f64,
}

/// A box's node in the recording's tree and in the baseline's.
type Pair = [Option<u32>; 2];

#[derive(Clone, Copy)]
struct Placed {
    pair: Pair,
    parent: u32,
    depth: u32,
    left: f64,
    width: f64,
}

struct Layout<'a> {
    /// The recording, then the baseline if there is one.
    sides: Vec<Side<'a>>,
    has_waits: bool,
    by_samples: bool,
    label_numbers: HashMap<(usize, Item), u32>,
    graph: FlameGraph,
}

impl Queries<'_> {
    /// `by_samples` makes boxes as wide as their number of samples instead of their cost.
    pub fn flame_graph(
        self,
        request: &FlameGraphRequest,
        baseline: Option<Queries>,
        by_samples: bool,
    ) -> Result<FlameGraph> {
        let find = |queries: Queries, recipe: &Recipe| queries.find(request.search.as_ref(), recipe);
        self.flame_graph_with(&find, request, baseline, by_samples)
    }

    /// `find` stands for the request's search.
    pub(super) fn flame_graph_with(
        self,
        find: &dyn Fn(Queries, &Recipe) -> SearchHits,
        request: &FlameGraphRequest,
        baseline: Option<Queries>,
        by_samples: bool,
    ) -> Result<FlameGraph> {
        let FlameGraphRequest { scope, direction, .. } = request;
        let baseline = request.compare.map(|how| Baseline::new(self, baseline, scope, how)).transpose()?;
        let (identity, grouping) = match (&baseline, request.grouping) {
            (None, grouping) => (Identity::Function, grouping),
            // Pids and tids differ from run to run.
            (Some(_), Grouping::Process | Grouping::Thread) => (Identity::Name, Grouping::Command),
            (Some(_), grouping) => (Identity::Name, grouping),
        };
        let kind = |filter| TreeKind { recipe: Recipe::new(filter, identity), direction: *direction, grouping };

        let series = self.series(scope)?;
        let weights = self.weights(&scope.filter, series, grouping);
        let all_series = &self.profile.recording.series;
        let waits = series.iter().copied().filter(|&id| all_series[id].activity != Activity::Running).collect_vec();
        let own_kind = kind(&scope.filter);
        let own_tree = self.tree(&own_kind);
        let found = find(self, &own_kind.recipe);
        let search_result = found.result(|| found.matched(self, &weights, grouping).sum());
        let graph = FlameGraph { total: weights.total, search: search_result, ..FlameGraph::default() };
        let wait_weights = (!waits.is_empty()).then(|| self.weights(&scope.filter, &waits, grouping));
        own_tree.borrow_mut().weigh([weights].into_iter().chain(wait_weights).collect());

        let baseline = baseline.as_ref().map(|baseline| (baseline, baseline.queries.tree(&kind(&baseline.filter))));
        let mut sides = vec![Side { queries: self, tree: own_tree.borrow_mut(), found, scale: 1.0 }];
        if let Some((baseline @ Baseline { queries, filter, series, .. }, tree)) = &baseline {
            let weights = queries.weights(filter, series, grouping);
            let scale = baseline.scale(weights.total, graph.total);
            tree.borrow_mut().weigh(vec![weights]);
            let found = find(*queries, &kind(filter).recipe);
            sides.push(Side { queries: *queries, tree: tree.borrow_mut(), found, scale });
        }
        // Events can be recorded with no period at all.
        let by_samples = by_samples || graph.total.cost == 0 && baseline.is_none();
        let layout = Layout { sides, has_waits: !waits.is_empty(), by_samples, label_numbers: HashMap::new(), graph };
        Ok(layout.finish(request))
    }
}

impl Layout<'_> {
    fn finish(mut self, request: &FlameGraphRequest) -> FlameGraph {
        let width = request.width.clamp(1.0, MAX_PIXELS);
        let mut base =
            Placed { pair: [Some(0), (self.sides.len() > 1).then_some(0)], parent: 0, depth: 0, left: 0.0, width };
        for key in &request.zoom {
            let children = self.children(base.pair);
            let Some(pair) = children.into_iter().find(|&pair| self.size(pair) > 0.0 && self.has_key(pair, key)) else {
                break;
            };
            base = Placed { pair, parent: self.add(base), depth: base.depth + 1, ..base };
        }
        self.graph.zoomed = base.depth;

        let pixels_per_unit = width / self.size(base.pair).max(f64::MIN_POSITIVE);
        let mut pending = vec![base];
        while let Some(placed) = pending.pop() {
            let (parent, depth, settled) = (self.add(placed), placed.depth + 1, pending.len());
            let mut left = placed.left;
            for pair in self.children(placed.pair) {
                let size = self.size(pair);
                let width = if size > 0.0 { size * pixels_per_unit } else { 0.0 };
                // Rounding must not lose a box of exactly one pixel.
                if width > 1.0 - 1e-9 {
                    pending.push(Placed { pair, parent, depth, left, width });
                }
                left += width;
            }
            if request.rows.is_some_and(|rows| depth >= rows) {
                self.graph.deeper |= pending.len() > settled;
                pending.truncate(settled);
            }
            pending[settled..].reverse();
        }
        self.graph
    }

    fn children(&mut self, pair: Pair) -> Vec<Pair> {
        let [own, other] = [0, 1].map(|index| match (self.sides.get_mut(index), pair[index]) {
            (Some(side), Some(node)) => side.tree.children(side.queries, node),
            _ => 0..0,
        });
        let key = |index: usize, node| self.sides[index].tree.sort_key(self.sides[index].queries, node);
        let joined = own.merge_join_by(other, |&a, &b| key(0, a).cmp(&key(1, b)));
        joined.map(|nodes| nodes.left_and_right().into()).collect()
    }

    fn size(&self, pair: Pair) -> f64 {
        let size = |(side, node): (&Side, Option<u32>)| {
            let total = node.map(|node| side.tree.total(node, COST)).unwrap_or_default();
            side.scale * if self.by_samples { total.samples.into() } else { total.cost as f64 }
        };
        self.sides.iter().zip(pair).map(size).sum()
    }

    /// The side that names a box, and the box's node there.
    fn namer(pair: Pair) -> (usize, u32) {
        pair[0].map_or((1, pair[1].unwrap_or_default()), |node| (0, node))
    }

    fn has_key(&self, pair: Pair, key: &Key) -> bool {
        let (index, node) = Self::namer(pair);
        let Side { queries, tree, .. } = &self.sides[index];
        if let Key::Function(FunctionKey { name, binary }) = key {
            let is_namesake = tree.sort_key(*queries, node).0 == name;
            if !is_namesake || binary.is_none() || self.sides.len() > 1 {
                return is_namesake;
            }
        }
        tree.label(*queries, node).key == *key
    }

    fn add(&mut self, placed: Placed) -> u32 {
        let Self { graph, sides, .. } = self;
        let (index, node) = Self::namer(placed.pair);
        let Side { queries, tree, found, .. } = &sides[index];
        let item = tree.node(node).item;
        graph.label.0.push(*self.label_numbers.entry((index, item)).or_insert_with(|| {
            let mut label = tree.label(*queries, node);
            if let (Key::Function(key), true) = (&mut label.key, sides.len() > 1) {
                key.binary = None;
            }
            graph.labels.push(label);
            graph.labels.len() as u32 - 1
        }));
        let matched = if let Item::Function(function) = item { found.flag(function) } else { 0 };
        graph.flags.0.push(u32::from(tree.node(node).flags) | matched);
        graph.parent.0.push(placed.parent);
        graph.depth.0.push(placed.depth);
        graph.left.0.push(placed.left);
        graph.width.0.push(placed.width);
        graph.rows = graph.rows.max(placed.depth + 1);

        let amounts = |side: usize, lane| {
            let tree = &sides[side].tree;
            placed.pair[side].map(|node| (tree.total(node, lane), tree.own(node, lane))).unwrap_or_default()
        };
        let (total, own) = amounts(0, COST);
        graph.cost.0.push(total.cost as f64);
        graph.samples.0.push(total.samples);
        graph.self_cost.0.push(own.cost as f64);
        if self.has_waits {
            graph.off_cpu_cost.0.push(amounts(0, WAITS).0.cost as f64);
        }
        if let Some(baseline) = sides.get(1) {
            let (total, own) = amounts(1, COST);
            graph.baseline_cost.0.push(total.cost as f64 * baseline.scale);
            graph.baseline_self_cost.0.push(own.cost as f64 * baseline.scale);
        }
        graph.label.0.len() as u32 - 1
    }
}
