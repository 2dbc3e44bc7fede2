//! A model's `score_transform`: a polynomial, then straight segments, then a bound by the input.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::refusal::{Checked, require};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Transform {
    #[serde(default)]
    pub enabled: bool,
    p0: Option<f64>,
    p1: Option<f64>,
    p2: Option<f64>,
    knots: Option<Vec<(f64, f64)>>,
    /// These two hold the text "true".
    out_lte_in: Option<String>,
    out_gte_in: Option<String>,
    #[serde(flatten)]
    pub others: Map<String, Value>,
}

impl Transform {
    pub fn check(&self) -> Checked<()> {
        if let Some(knots) = &self.knots {
            let rising = knots
                .windows(2)
                .all(|ends| ends[0].0 < ends[1].0 && ends[0].1 <= ends[1].1);
            require!(
                knots.len() >= 2 && rising,
                "score_transform needs at least two knots, in rising order"
            );
        }
        Ok(())
    }

    pub fn apply(&self, input: f64) -> f64 {
        let mut score = match [self.p0, self.p1, self.p2] {
            [None, None, None] => input,
            terms => {
                let [constant, linear, square] = terms.map(Option::unwrap_or_default);
                constant + linear * input + square * input * input
            }
        };
        // The outer segments extend without end.
        let mut segments = self.knots.iter().flat_map(|knots| knots.windows(2));
        if let Some(&[(x0, y0), (x1, y1)]) = segments
            .clone()
            .rfind(|ends| ends[0].0 <= score)
            .or(segments.next())
        {
            let slope = (y1 - y0) / (x1 - x0);
            score = slope * score + (y0 - x0 * slope);
        }
        if self.out_lte_in.as_deref() == Some("true") && score > input {
            score = input;
        }
        if self.out_gte_in.as_deref() == Some("true") && score < input {
            score = input;
        }
        score
    }
}
