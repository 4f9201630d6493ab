//! Stages written in Python. `ctxpress._stages` speaks to the user's class.

use std::sync::Arc;

use ctxpress::StageInfo;
use ctxpress::stage::{Edits, Kind, PartId, Phase, Stage, StageError, View};
use pyo3::prelude::*;
use serde_json::json;

use crate::{convert, errors};

/// New texts as (turn, part, text), and the turns to drop.
type Proposal = (Vec<(usize, usize, String)>, Vec<usize>);

struct PythonStage {
    adapter: Arc<Py<PyAny>>,
    aggressiveness: f64,
    phase: Phase,
}

/// Reads an adapter's `name` and `phase`.
pub fn describe(adapter: &Bound<'_, PyAny>) -> PyResult<StageInfo> {
    let name: String = adapter.getattr("name")?.extract()?;
    let phase = convert::settings(&adapter.getattr("phase")?)?;
    let adapter = Arc::new(adapter.clone().unbind());
    Ok(StageInfo::new(name, move |options| {
        let (adapter, aggressiveness) = (adapter.clone(), options.aggressiveness);
        Ok(Box::new(PythonStage { adapter, aggressiveness, phase }))
    }))
}

impl PythonStage {
    fn propose(&self, py: Python<'_>, view: &View<'_>) -> PyResult<Proposal> {
        let turns = view.turns.iter().map(|turn| {
            let texts: Vec<&str> = turn.parts.iter().map(|part| &*part.text).collect();
            json!({ "role": turn.role, "texts": texts, "calls": turn.calls })
        });
        let seen = json!({
            "turns": turns.collect::<Vec<_>>(),
            "kind": view.kind,
            "aggressiveness": self.aggressiveness,
        });
        self.adapter.bind(py).call1((convert::from_json(py, &seen)?,))?.extract()
    }
}

impl Stage for PythonStage {
    fn run(&self, view: &View<'_>) -> Result<Edits, StageError> {
        let proposal = Python::attach(|py| {
            self.propose(py, view).map_err(|raised| {
                let error = StageError(raised.to_string());
                errors::hold(raised);
                error
            })
        });
        let (texts, dropped) = proposal?;
        let texts = texts.into_iter().map(|(turn, part, text)| (PartId { turn, part }, text));
        Ok(Edits {
            drop: dropped.into_iter().map(|turn| turn..turn + 1).collect(),
            ..texts.collect()
        })
    }

    fn phase(&self, _kind: Kind, _stable: bool) -> Phase {
        self.phase
    }
}
