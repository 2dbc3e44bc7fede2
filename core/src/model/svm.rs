//! Support-vector regression with a radial kernel, read from libsvm's text format.

use std::collections::HashMap;
use std::str::FromStr;

use crate::refusal::{Checked, require};

/// Inputs that are left out still take memory. Beyond this many values, the text must have a byte for each.
const MAX_SPARSE_VALUES: usize = 1 << 16;
/// Support vectors whose distances are computed side by side.
const LANES: usize = 8;

#[derive(Clone, Debug)]
pub struct Regression {
    gamma: f64,
    rho: f64,
    coefficients: Vec<f64>,
    /// The support vectors lie in groups of [`LANES`], each with a row for every input.
    vectors: Vec<[f64; LANES]>,
}

fn number(text: &str) -> Checked<f64> {
    f64::from_str(text)
        .ok()
        .filter(|value| value.is_finite())
        .ok_or_else(|| format!("{text:?} is not a number"))
}

/// `vectors` lie one after another. The last group is filled up with zeros.
fn in_lanes(vectors: &[f64], inputs: usize) -> Vec<[f64; LANES]> {
    let row = |group: &[f64], input| {
        std::array::from_fn(|lane| group.get(lane * inputs + input).copied().unwrap_or(0.0))
    };
    vectors
        .chunks(LANES * inputs)
        .flat_map(|group| (0..inputs).map(move |input| row(group, input)))
        .collect()
}

impl Regression {
    pub fn parse(text: &str, inputs: usize) -> Checked<Self> {
        let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
        let header: HashMap<_, _> = lines
            .by_ref()
            .take_while(|&line| line != "SV")
            .filter_map(|line| line.split_once(char::is_whitespace))
            .collect();
        let field = |name: &str| {
            header
                .get(name)
                .map(|value| value.trim())
                .ok_or_else(|| format!("{name} is missing"))
        };
        require!(
            matches!(field("svm_type")?, "nu_svr" | "epsilon_svr"),
            "svm_type is not a regression"
        );
        require!(field("kernel_type")? == "rbf", "kernel_type is not rbf");

        let mut coefficients = Vec::new();
        let mut vectors = Vec::new();
        for line in lines {
            let mut fields = line.split_whitespace();
            coefficients.push(number(fields.next().unwrap_or_default())?);
            // Inputs that a line leaves out are zero.
            let mut vector = vec![0.0; inputs];
            let mut last = 0;
            for field in fields {
                let (index, value) = field
                    .split_once(':')
                    .ok_or_else(|| format!("{field:?} is not INDEX:VALUE"))?;
                let position = index
                    .parse()
                    .ok()
                    .filter(|position| (1..=inputs).contains(position));
                let position = position
                    .ok_or_else(|| format!("input {index} is not one of the model's {inputs}"))?;
                // libsvm would compute something else from them.
                require!(position > last, "input {position} comes after input {last}");
                vector[position - 1] = number(value)?;
                last = position;
            }
            vectors.extend(vector);
            require!(
                vectors.len() <= text.len().max(MAX_SPARSE_VALUES),
                "they are many, and nearly empty"
            );
        }
        let promised = field("total_sv")?;
        let found = coefficients.len();
        require!(
            promised.parse() == Ok(found),
            "total_sv is {promised}, but there are {found} support vectors"
        );
        let gamma = number(field("gamma")?)?;
        require!(gamma > 0.0, "gamma is {gamma}, and must be positive");
        Ok(Self {
            gamma,
            rho: number(field("rho")?)?,
            coefficients,
            vectors: in_lanes(&vectors, inputs),
        })
    }

    pub fn predict(&self, inputs: &[f64]) -> f64 {
        // Each sum is taken in libsvm's order.
        let mut sum = 0.0;
        for (group, coefficients) in self
            .vectors
            .chunks_exact(inputs.len())
            .zip(self.coefficients.chunks(LANES))
        {
            let mut distances = [0.0; LANES];
            for (input, supports) in inputs.iter().zip(group) {
                for (distance, support) in distances.iter_mut().zip(supports) {
                    *distance += (input - support) * (input - support);
                }
            }
            for (coefficient, distance) in coefficients.iter().zip(distances) {
                sum += coefficient * (-self.gamma * distance).exp();
            }
        }
        sum - self.rho
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "svm_type nu_svr\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho -1\nSV\n2 1:1 2:3 \n-4 2:1\n";

    #[test]
    fn omitted_inputs_are_zero() {
        let expected = 2.0 * (-0.5f64 * 5.0).exp() - 4.0 + 1.0;
        assert_eq!(
            Regression::parse(TEXT, 2).unwrap().predict(&[0.0, 1.0]),
            expected
        );
    }

    #[test]
    fn a_short_text_cannot_claim_much_memory() {
        let text = TEXT.replace("total_sv 2", "total_sv 2002") + &"1\n".repeat(2000);
        assert!(Regression::parse(&text, 2).is_ok());
        assert!(
            Regression::parse(&text, 64)
                .unwrap_err()
                .contains("nearly empty")
        );
    }

    #[test]
    fn damage_is_named() {
        let cases = [
            ("-4 2:1\n", "", "total_sv"),
            ("2:3", "3:3", "input 3"),
            ("1:1", "0:1", "input 0"),
            ("0.5", "x", "\"x\""),
            ("0.5", "-0.5", "positive"),
            ("1:1 2:3", "2:3 1:1", "input 1 comes after input 2"),
            ("rbf", "poly", "rbf"),
        ];
        for (good, bad, cause) in cases {
            assert!(
                Regression::parse(&TEXT.replace(good, bad), 2)
                    .unwrap_err()
                    .contains(cause),
                "{cause}"
            );
        }
    }
}
