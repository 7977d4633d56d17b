//! Turns a tree and its open rows into a list.

use std::rc::Rc;

use hashbrown::HashSet;
use itertools::Itertools;

use super::cache::Weights;
use super::flat::Costs;
use super::search::SearchHits;
use super::table::Columns;
use super::transform::{Identity, Recipe};
use super::tree::{Item, Tree, TreeKind};
use super::*;

#[derive(Clone, Copy)]
struct Line {
    node: u32,
    id: RowId,
    parent: RowId,
    depth: u32,
    /// Whether the hottest path is being opened through it.
    is_hottest: bool,
}

struct Lister<'a, 'b> {
    queries: Queries<'a>,
    tree: &'b mut Tree,
    columns: &'b Columns<'a>,
    found: &'b SearchHits,
    direction: Direction,
    /// Rows of a smaller share are hidden.
    min_share: f64,
}

impl Lister<'_, '_> {
    fn costs(&self, node: u32) -> impl Fn(usize) -> Costs {
        move |column| Costs { own: self.tree.own(node, column), total: self.tree.total(node, column) }
    }

    fn function(&self, node: u32) -> Option<crate::model::FunctionId> {
        if let Item::Function(function) = self.tree.node(node).item { Some(function) } else { None }
    }

    fn shown_children(&mut self, parent: u32) -> Vec<u32> {
        let children = self.tree.children(self.queries, parent);
        let lanes = self.columns.events.len();
        let passes_search = |node: u32| match (self.direction, self.function(node), self.function(parent)) {
            _ if !self.found.is_active() => true,
            (Direction::BottomUp, Some(function), None) => self.found.has_function(function),
            (Direction::BottomUp, _, Some(_)) => true,
            // The lane after the events' has the stacks that hold a match.
            _ => !self.tree.total(node, lanes).is_empty(),
        };
        let has_samples = |node: u32| (0..lanes).any(|lane| !self.tree.total(node, lane).is_empty());
        let cost = |node: u32| self.tree.total(node, self.columns.main).cost as f64;
        children
            .filter(|&node| has_samples(node) && cost(node) >= self.min_share * cost(0) && passes_search(node))
            .collect()
    }

    /// In the table's order.
    fn lines_below(&mut self, line: Line, depth: u32) -> Vec<Line> {
        let children = self.shown_children(line.node);
        let cost = |&node: &u32| self.tree.total(node, self.columns.main).cost;
        let hottest = children.iter().copied().rev().max_by_key(cost).filter(|_| line.is_hottest);
        self.columns.sorted(children.into_iter().map(|node| {
            let (name, number) = self.tree.sort_key(self.queries, node);
            let binary = self.function(node).and_then(|function| self.queries.name_and_binary(function).1);
            let id = line.id.child(name.as_bytes(), number, binary);
            let child = Line { node, id, parent: line.id, depth, is_hottest: hottest == Some(node) };
            (child, self.columns.sort_key(name.as_bytes(), binary, self.costs(node)))
        }))
    }
}

impl<'a> Queries<'a> {
    pub(super) fn fill_tree_table(
        self,
        table: &mut Table,
        request: &TableRequest,
        direction: Direction,
        columns: &Columns<'a>,
        mut lanes: Vec<Rc<Weights>>,
        found: &SearchHits,
    ) {
        let grouping = request.grouping;
        if let Some(main) = lanes.get(columns.main).filter(|_| found.is_active()) {
            lanes.push(Rc::new(Weights::new(found.matched(self, main, grouping).collect())));
        }
        let tree = self.tree(&TreeKind {
            recipe: Recipe::new(&request.scope.filter, Identity::Function),
            direction,
            grouping,
        });
        let tree = &mut *tree.borrow_mut();
        tree.weigh(lanes);
        let mut lister =
            Lister { queries: self, tree, columns, found, direction, min_share: request.open_above.unwrap_or(0.0) };
        let mut expanded: HashSet<RowId> = request.expanded.iter().copied().collect();

        let root = Line {
            node: 0,
            id: RowId(0),
            parent: RowId(0),
            depth: 0,
            is_hottest: request.open_hottest == Some(RowId(0)),
        };
        let mut pending = lister.lines_below(root, 0).into_iter().rev().collect_vec();
        let mut lines = Vec::new();
        while let Some(mut line) = pending.pop() {
            line.is_hottest |= request.open_hottest == Some(line.id);
            if line.is_hottest || table.cursor.is_none() && request.locate == Some(line.id) {
                table.cursor = Some(lines.len() as u32);
            }
            lines.push(line);
            if line.is_hottest || expanded.contains(&line.id) || request.open_above.is_some() {
                let below = lister.lines_below(line, line.depth + 1);
                if !below.is_empty() && expanded.insert(line.id) {
                    table.opened.push(line.id);
                }
                pending.extend(below.into_iter().rev());
            }
        }

        let window = window(lines.len(), request.offset, request.count);
        (table.row_count, table.offset) = (lines.len() as u32, window.start as u32);
        for &Line { node, id, parent, depth, .. } in &lines[window] {
            let expandable = !lister.shown_children(node).is_empty();
            let flags = u32::from(lister.tree.node(node).flags) | lister.function(node).map_or(0, |f| found.flag(f));
            let row = columns.row(id, lister.tree.label(self, node), flags, lister.costs(node));
            table.rows.push(Row { parent, depth, expandable, expanded: expandable && expanded.contains(&id), ..row });
        }
    }
}
