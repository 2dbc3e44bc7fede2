//! Rate against quality: the convex hull, and Bjøntegaard's delta rate.

use crate::pchip::Pchip;

/// Fewer do not show a curve's bend.
const MIN_POINTS: usize = 3;

/// Higher quality is better, whatever the metric.
#[derive(Clone, Copy)]
pub struct Point {
    pub bitrate: f64,
    pub quality: f64,
}

pub struct Curve<'a> {
    pub name: &'a str,
    pub points: Vec<Point>,
}

/// The positions of the points that no other beats, nor any mix of two others, by rising bitrate.
pub fn hull(points: &[Point]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..points.len());
    order.sort_by(|&one, &other| {
        let [one, other] = [points[one], points[other]];
        (one.bitrate.total_cmp(&other.bitrate)).then(other.quality.total_cmp(&one.quality))
    });
    let slope = |from: usize, to: usize| {
        (points[to].quality - points[from].quality) / (points[to].bitrate - points[from].bitrate)
    };
    let mut hull: Vec<usize> = Vec::new();
    for next in order {
        if hull
            .last()
            .is_some_and(|&last| points[next].quality <= points[last].quality)
        {
            continue;
        }
        while let [.., before, last] = hull[..]
            && slope(before, last) < slope(last, next)
        {
            hull.pop();
        }
        hull.push(next);
    }
    hull
}

impl Curve<'_> {
    /// The logarithm of the bitrate by quality, and the qualities that it spans.
    fn fit(&self) -> Result<(Pchip, [f64; 2]), String> {
        let (name, mut points) = (self.name, self.points.clone());
        if points.len() < MIN_POINTS {
            return Err(format!(
                "a curve needs {MIN_POINTS} encodes, and {name} has {}",
                points.len()
            ));
        }
        points.sort_by(|one, other| one.bitrate.total_cmp(&other.bitrate));
        let is_no_gain =
            |two: &&[Point]| two[1].quality <= two[0].quality || two[1].bitrate == two[0].bitrate;
        if let Some([less, more]) = points.windows(2).find(is_no_gain) {
            return Err(format!(
                "{name} is not monotonic: it is no better at {:.0} kbit/s than at {:.0}",
                more.bitrate, less.bitrate
            ));
        }
        let span = [points[0].quality, points[points.len() - 1].quality];
        let logarithms = points
            .iter()
            .map(|point| [point.quality, point.bitrate.ln()]);
        Ok((Pchip::new(logarithms.collect()), span))
    }
}

/// How many percent more bits `test` takes than `anchor` for the same quality, and over which qualities.
pub fn delta_rate(anchor: &Curve, test: &Curve) -> Result<(f64, [f64; 2]), String> {
    let ((of_anchor, one), (of_test, other)) = (anchor.fit()?, test.fit()?);
    let common = [one[0].max(other[0]), one[1].min(other[1])];
    if common[0] >= common[1] {
        return Err("the curves do not overlap: they have no quality in common".into());
    }
    Ok((
        100.0 * (of_test.mean(common) - of_anchor.mean(common)).exp_m1(),
        common,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn curve(bitrates: &[f64], qualities: &[f64]) -> Curve<'static> {
        let points = bitrates.iter().zip(qualities);
        Curve {
            name: "it",
            points: points
                .map(|(&bitrate, &quality)| Point { bitrate, quality })
                .collect(),
        }
    }

    /// The values are those of `bd_rate(…, method="pchip")` in the `bjontegaard` package, 1.3.0.
    #[test]
    fn delta_rates_are_the_bjontegaard_packages() {
        let cases = [
            (
                curve(
                    &[9487.76, 4593.6, 2258.44, 1358.24],
                    &[40.037, 38.615, 36.845, 34.851],
                ),
                curve(
                    &[9787.8, 4469.0, 2451.52, 1356.24],
                    &[40.121, 38.651, 36.97, 34.987],
                ),
                -0.3095905375477548,
            ),
            (
                curve(
                    &[210.0, 480.0, 1150.0, 2600.0, 6100.0],
                    &[52.1, 74.3, 88.9, 95.2, 97.9],
                ),
                curve(&[150.0, 330.0, 900.0, 2400.0], &[55.0, 75.5, 90.1, 96.3]),
                -33.3235952765782,
            ),
            (
                curve(&[100.0, 110.0, 900.0], &[30.0, 60.0, 61.0]),
                curve(&[80.0, 400.0, 420.0], &[35.0, 40.0, 70.0]),
                238.3286902265665,
            ),
        ];
        for (anchor, test, expected) in cases {
            let (found, _) = delta_rate(&anchor, &test).unwrap();
            assert!((found - expected).abs() < 1e-9, "{found} for {expected}");
        }
    }

    #[test]
    fn curves_that_cannot_be_compared_get_a_reason() {
        let rates = [100.0, 200.0, 400.0];
        let anchor = curve(&rates, &[50.0, 60.0, 70.0]);
        for (qualities, reason) in [
            (&[70.0, 80.0, 90.0][..], "do not overlap"),
            (&[50.0, 65.0, 64.0], "no better at 400 kbit/s than at 200"),
            (&[50.0, 65.0], "has 2"),
        ] {
            assert!(
                delta_rate(&anchor, &curve(&rates, qualities))
                    .unwrap_err()
                    .contains(reason)
            );
        }
    }

    #[test]
    fn the_hull_leaves_out_what_a_point_or_a_mix_beats() {
        let all = curve(
            &[400.0, 100.0, 100.0, 200.0, 300.0, 500.0],
            &[90.0, 40.0, 50.0, 75.0, 80.0, 89.0],
        );
        assert_eq!(hull(&all.points), [2, 3, 0]);
    }
}
