//! Piecewise cubic Hermite interpolation that keeps the points' shape (Fritsch and Butland, 1984).

pub struct Pchip {
    points: Vec<[f64; 2]>,
    slopes: Vec<f64>,
}

impl Pchip {
    /// There must be two points or more, with rising x.
    pub fn new(points: Vec<[f64; 2]>) -> Self {
        let piece = |two: &[[f64; 2]]| {
            let width = two[1][0] - two[0][0];
            (width, (two[1][1] - two[0][1]) / width)
        };
        let pieces = Vec::from_iter(points.windows(2).map(piece));
        let last = pieces.len() - 1;
        let slope = |index: usize| match index {
            _ if last == 0 => pieces[0].1,
            0 => end_slope(pieces[0], pieces[1]),
            _ if index > last => end_slope(pieces[last], pieces[last - 1]),
            _ => inner_slope(pieces[index - 1], pieces[index]),
        };
        Self {
            slopes: (0..points.len()).map(slope).collect(),
            points,
        }
    }

    /// `x` lies between the first point and the last.
    pub fn at(&self, x: f64) -> f64 {
        let after = self.points.partition_point(|point| point[0] < x);
        let after = after.clamp(1, self.points.len() - 1);
        let ([left, start], [right, end]) = (self.points[after - 1], self.points[after]);
        let (width, rise) = (right - left, end - start);
        let part = (x - left) / width;
        let bend = (self.slopes[after - 1] * width - rise) * (1.0 - part)
            - (self.slopes[after] * width - rise) * part;
        start + part * (rise + (1.0 - part) * bend)
    }

    /// The mean between two values of x. Simpson's rule is exact for each piece.
    pub fn mean(&self, [low, high]: [f64; 2]) -> f64 {
        let area = |two: &[[f64; 2]]| {
            let [left, right] = [two[0][0], two[1][0]].map(|x| x.clamp(low, high));
            (right - left) * (self.at(left) + 4.0 * self.at(left.midpoint(right)) + self.at(right))
                / 6.0
        };
        self.points.windows(2).map(area).sum::<f64>() / (high - low)
    }
}

/// A piece is its width and its slope.
fn inner_slope((left_width, left): (f64, f64), (right_width, right): (f64, f64)) -> f64 {
    if left * right <= 0.0 {
        return 0.0;
    }
    let weights = [
        2.0 * right_width + left_width,
        right_width + 2.0 * left_width,
    ];
    (weights[0] + weights[1]) / (weights[0] / left + weights[1] / right)
}

fn end_slope((outer_width, outer): (f64, f64), (inner_width, inner): (f64, f64)) -> f64 {
    let slope = outer + (outer - inner) * outer_width / (outer_width + inner_width);
    if slope * outer <= 0.0 {
        0.0
    } else if outer * inner <= 0.0 && slope.abs() > 3.0 * outer.abs() {
        3.0 * outer
    } else {
        slope
    }
}
