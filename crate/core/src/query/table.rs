//! The rows of the tables. Only those in the requested window get labels and numbers.

use std::cmp::Ordering;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;

use itertools::Itertools;

use super::flat::Costs;
use super::search::SearchHits;
use super::transform::{Identity, Recipe};
use super::*;
use crate::error::Result;
use crate::model::{Binary, Event, FunctionId, Id};

/// The events that a table has numbers for, and its order.
pub(super) struct Columns<'a> {
    pub events: Vec<&'a Event>,
    /// The scope's event.
    pub main: usize,
    sort: Sort,
    sorted_event: usize,
    ratio: Option<(usize, usize)>,
}

/// What a row is sorted by: a text, then a number, then the scope's total.
pub(super) struct SortKey<'a>(&'a [u8], f64, u64);

impl<'a> Columns<'a> {
    fn new(queries: Queries<'a>, request: &TableRequest, default_sort: SortColumn) -> Result<Self> {
        let sort = request.sort.clone().unwrap_or(Sort { column: default_sort, ascending: false });
        let main = queries.event(request.scope.event.as_deref())?;
        let sorted = match &sort.column {
            SortColumn::Own { event: Some(name) } | SortColumn::Total { event: Some(name) } => {
                queries.event(Some(name))?
            }
            _ => main,
        };
        let (numerator, denominator) = match &request.ratio {
            Some(ratio) => (queries.event(Some(&ratio.numerator))?, queries.event(Some(&ratio.denominator))?),
            None => (None, None),
        };
        let recording = &queries.profile.recording;
        let needed = [main, sorted, numerator, denominator].into_iter().flatten();
        let sampled = recording.events.iter().filter(|event| recording.sample_count(event) > 0);
        let address = |event: &&Event| std::ptr::from_ref(*event);
        let events = needed.chain(sampled).unique_by(address).take(MAX_COLUMNS).sorted_by_key(address).collect_vec();
        let column =
            |wanted: Option<&Event>| events.iter().position(|&event| wanted.is_some_and(|w| std::ptr::eq(w, event)));
        let (main, sorted_event) = (column(main).unwrap_or(0), column(sorted).unwrap_or(0));
        Ok(Self { ratio: column(numerator).zip(column(denominator)), events, main, sort, sorted_event })
    }

    fn ratio(&self, costs: impl Fn(usize) -> Costs) -> Option<f64> {
        let (numerator, denominator) = self.ratio?;
        let divisor = costs(denominator).total.cost;
        (divisor > 0).then(|| costs(numerator).total.cost as f64 / divisor as f64)
    }

    pub fn sort_key<'n>(
        &self,
        name: &'n [u8],
        binary: Option<&'n Binary>,
        costs: impl Fn(usize) -> Costs,
    ) -> SortKey<'n> {
        let (text, number) = match self.sort.column {
            SortColumn::Name => (name, 0.0),
            SortColumn::Binary => (binary.map(Binary::file_name).unwrap_or_default(), 0.0),
            SortColumn::Own { .. } => (&[][..], costs(self.sorted_event).own.cost as f64),
            SortColumn::Total { .. } => (&[][..], costs(self.sorted_event).total.cost as f64),
            SortColumn::Ratio => (&[][..], self.ratio(&costs).unwrap_or(-1.0)),
        };
        SortKey(text, number, costs(self.main).total.cost)
    }

    /// Rows that tie keep the order in which they come.
    pub fn sorted<'n, T>(&self, rows: impl Iterator<Item = (T, SortKey<'n>)>) -> Vec<T> {
        let compare = |(_, a): &(T, SortKey), (_, b): &(T, SortKey)| -> Ordering {
            let order = a.0.cmp(b.0).then(a.1.total_cmp(&b.1));
            if self.sort.ascending { order } else { order.reverse() }.then(b.2.cmp(&a.2))
        };
        rows.sorted_by(compare).map(|(row, _)| row).collect()
    }

    /// A row at the top level that cannot be opened.
    pub fn row(&self, id: RowId, label: Label, flags: u32, costs: impl Fn(usize) -> Costs) -> Row {
        let (own, total) = (0..self.events.len()).map(&costs).map(|costs| (costs.own, costs.total)).unzip();
        let ratio = self.ratio(costs);
        Row { id, parent: RowId(0), label, depth: 0, expandable: false, expanded: false, flags, own, total, ratio }
    }
}

impl RowId {
    pub(super) fn child(self, name: &[u8], number: i32, binary: Option<&Binary>) -> Self {
        let mut hasher = DefaultHasher::new();
        (self, name, number, binary.map(|binary| &binary.path)).hash(&mut hasher);
        // JavaScript holds 53 bits exactly.
        Self((hasher.finish() >> 11).max(1))
    }
}

impl<'a> Queries<'a> {
    pub fn table(self, request: &TableRequest) -> Result<Table> {
        let filter = &request.scope.filter;
        let direction = match request.table {
            TableKind::TopDown => Some(Direction::TopDown),
            TableKind::BottomUp => Some(Direction::BottomUp),
            _ => None,
        };
        let default_sort = direction.map_or(SortColumn::Own { event: None }, |_| SortColumn::Total { event: None });
        let columns = Columns::new(self, request, default_sort)?;
        let grouping = direction.map_or(Grouping::None, |_| request.grouping);
        let weights = columns.events.iter().map(|event| self.weights(filter, &event.series, grouping)).collect_vec();
        let found = self.find(request.search.as_ref(), &Recipe::new(filter, Identity::Function));
        let matched = || weights.get(columns.main).map(|main| found.matched(self, main, grouping).sum());
        let mut table = Table {
            events: columns.events.iter().map(|event| event.name.clone()).collect(),
            totals: weights.iter().map(|weights| weights.total).collect(),
            search: found.result(|| matched().unwrap_or_default()),
            ..Table::default()
        };
        match direction {
            Some(direction) => self.fill_tree_table(&mut table, request, direction, &columns, weights, &found),
            None => self.fill_flat_table(&mut table, request, &columns, &found),
        }
        Ok(table)
    }

    pub(super) fn name_and_binary(self, function: FunctionId) -> (&'a [u8], Option<&'a Binary>) {
        let function = &self.profile.names.functions[function];
        (function.name.as_bytes(), function.binary.map(|binary| &self.profile.recording.binaries[binary]))
    }

    fn fill_flat_table(self, table: &mut Table, request: &TableRequest, columns: &Columns<'a>, found: &SearchHits) {
        let (kind, binaries) = (request.table, &self.profile.recording.binaries);
        let flat_costs =
            |event: &&Event| self.flat_costs(&request.scope.filter, &event.series, kind, Identity::Function);
        let costs: Vec<Rc<Vec<Costs>>> = columns.events.iter().map(flat_costs).collect();
        let describe = |row: usize| match kind {
            TableKind::Files => (self.file_path(row).as_bytes(), None),
            TableKind::Binaries => (binaries[Id::new(row)].file_name(), Some(&binaries[Id::new(row)])),
            _ => self.name_and_binary(FunctionId::new(row)),
        };
        let matches = |row: usize| match kind {
            TableKind::Functions => found.has_function(FunctionId::new(row)),
            _ => found.has_name(&String::from_utf8_lossy(describe(row).0)),
        };
        let all = match kind {
            TableKind::Functions => self.name_order().sorted.iter().map(|function| function.index()).collect_vec(),
            _ => (0..costs.first().map_or(0, |rows| rows.len())).sorted_by_key(|&row| describe(row).0).collect(),
        };
        let shown = all.into_iter().filter(|&row| costs.iter().any(|costs| !costs[row].total.is_empty()));
        let rows = columns.sorted(shown.filter(|&row| !found.is_active() || matches(row)).map(|row| {
            let (name, binary) = describe(row);
            (row, columns.sort_key(name, binary, |column| costs[column][row]))
        }));

        let id = |row: usize| RowId(0).child(describe(row).0, 0, describe(row).1);
        let window = window(rows.len(), request.offset, request.count);
        table.rows.extend(rows[window.clone()].iter().map(|&row| {
            let label = match kind {
                TableKind::Files => Label::file(self.file_path(row)),
                TableKind::Binaries => Label::of_binary(&binaries[Id::new(row)]),
                _ => self.function_label(FunctionId::new(row)),
            };
            columns.row(id(row), label, u32::from(matches(row)) * FLAG_MATCHED, |column| costs[column][row])
        }));
        (table.row_count, table.offset) = (rows.len() as u32, window.start as u32);
        table.cursor = request.locate.and_then(|wanted| Some(rows.iter().position(|&row| id(row) == wanted)? as u32));
        if let (Some(search), TableKind::Files | TableKind::Binaries) = (&mut table.search, kind) {
            let own = rows.iter().filter(|&&row| matches(row)).map(|&row| costs[columns.main][row].own);
            search.matched = own.sum();
        }
    }
}
