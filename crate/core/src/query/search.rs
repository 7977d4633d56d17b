//! Finds functions by text or regular expression.

use std::rc::Rc;

use regex::{Regex, RegexBuilder};

use super::cache::Weights;
use super::transform::Recipe;
use super::*;
use crate::model::FunctionId;

impl Search {
    /// The error is a message for the user.
    pub fn compile(&self) -> Result<Regex, String> {
        let pattern = if self.regex { self.text.clone() } else { regex::escape(&self.text) };
        let ignores_case = !self.text.contains(char::is_uppercase);
        RegexBuilder::new(&pattern).case_insensitive(ignores_case).build().map_err(|error| {
            // The last line says what is wrong; those before it draw the pattern.
            let cause = error.to_string().lines().last().unwrap_or_default().replace("error: ", "");
            format!("Not a regular expression: {cause}")
        })
    }
}

pub struct Matches {
    pattern: Regex,
    functions: FunctionMask,
    /// Whether each leaf has a match on its stack.
    leaves: Vec<bool>,
}

/// A request's search, which may be absent or mistyped.
#[derive(Default)]
pub struct SearchHits(Option<Rc<Result<Matches, String>>>);

impl Queries<'_> {
    pub(super) fn find(self, search: Option<&Search>, recipe: &Recipe) -> SearchHits {
        SearchHits(search.filter(|search| !search.text.is_empty()).map(|search| {
            self.cache.matches.get(&(search.clone(), recipe.clone()), || {
                let pattern = search.compile()?;
                let functions = self.profile.names.functions.iter().map(|f| pattern.is_match(&f.name)).collect();
                Ok(Matches { leaves: self.shape(recipe).leaves_under(&functions), functions, pattern })
            })
        }))
    }
}

impl SearchHits {
    fn matches(&self) -> Option<&Matches> {
        self.0.as_deref()?.as_ref().ok()
    }

    pub fn is_active(&self) -> bool {
        self.matches().is_some()
    }

    pub fn has_function(&self, function: FunctionId) -> bool {
        self.matches().is_some_and(|matches| matches.functions[function])
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.matches().is_some_and(|matches| matches.pattern.is_match(name))
    }

    pub fn has_leaf(&self, leaf: u32) -> bool {
        self.matches().is_some_and(|matches| matches.leaves[leaf as usize])
    }

    pub fn flag(&self, function: FunctionId) -> u32 {
        u32::from(self.has_function(function)) * FLAG_MATCHED
    }

    /// The weights of each cell, or nothing where its stack has no match.
    pub fn matched(&self, queries: Queries, weights: &Weights, grouping: Grouping) -> impl Iterator<Item = Tally> {
        let grouped = queries.grouped_cells(grouping);
        weights.cells.iter().zip(0..).map(move |(&weight, cell)| {
            let leaf = grouped.as_ref().map_or(cell, |grouped| grouped.cells[cell as usize].leaf);
            if self.has_leaf(leaf) { weight } else { Tally::default() }
        })
    }

    pub fn result(&self, matched: impl FnOnce() -> Tally) -> Option<SearchResult> {
        Some(match self.0.as_deref()? {
            Ok(_) => SearchResult { matched: matched(), error: None },
            Err(error) => SearchResult { matched: Tally::default(), error: Some(error.clone()) },
        })
    }
}
