//! What a recording's first view asks. It takes a fraction of the code, so the page answers it before it has the rest.

use serde::{Deserialize, Serialize};

use super::search::SearchHits;
use super::*;

/// Reads like the same kinds of [`Request`].
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FirstRequest {
    Overview,
    FlameGraph(Box<FlameGraphRequest>),
}

/// Is written like the same kinds of [`Response`].
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum FirstResponse<'a> {
    Overview(&'a Overview),
    FlameGraph(Box<FlameGraph>),
}

impl FirstRequest {
    /// A search needs regular expressions, so it must be put as a [`Request`].
    pub fn is_plain(&self) -> bool {
        !matches!(self, Self::FlameGraph(request) if request.search.is_some())
    }
}

impl<'a> Queries<'a> {
    pub fn answer_first(self, request: &FirstRequest, baseline: Option<Queries>) -> Result<FirstResponse<'a>> {
        Ok(match request {
            FirstRequest::Overview => FirstResponse::Overview(self.overview()),
            FirstRequest::FlameGraph(request) => {
                let graph = self.flame_graph_with(&|_, _| SearchHits::default(), request, baseline, false)?;
                FirstResponse::FlameGraph(Box::new(graph))
            }
        })
    }
}
