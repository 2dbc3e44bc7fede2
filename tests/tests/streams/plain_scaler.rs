//! Resampling written the obvious way, in doubles, to hold the kernel to.

use std::f64::consts::PI;

use vmafcompare_tests::picture::{Geometry, Picture};

fn weight(scaler: &str, x: f64) -> f64 {
    let sinc = |x: f64| {
        if x == 0.0 {
            1.0
        } else {
            (PI * x).sin() / (PI * x)
        }
    };
    // Mitchell and Netravali's form.
    let b = 0.0;
    let c = 0.6;
    match scaler {
        "bilinear" if x < 1.0 => 1.0 - x,
        "lanczos" if x < 3.0 => sinc(x) * sinc(x / 3.0),
        "bicubic" if x < 1.0 => {
            ((12.0 - 9.0 * b - 6.0 * c) * x.powi(3) + (12.0 * b + 6.0 * c - 18.0) * x * x + 6.0
                - 2.0 * b)
                / 6.0
        }
        "bicubic" if x < 2.0 => {
            ((-b - 6.0 * c) * x.powi(3) + (6.0 * b + 30.0 * c) * x * x - (12.0 * b + 48.0 * c) * x
                + 8.0 * b
                + 24.0 * c)
                / 6.0
        }
        _ => 0.0,
    }
}

/// Along one side of a picture that is 1 long.
struct Samples {
    count: usize,
    first: f64,
    spacing: f64,
}

/// Chroma is `cosited` with the first luma sample horizontally and vertically, or centred.
fn samples(geometry: Geometry, component: usize, cosited: [bool; 2], axis: usize) -> Samples {
    let pixels = [geometry.width, geometry.height][axis];
    let covered = 1
        << [
            geometry.info().w_sub()[component],
            geometry.info().h_sub()[component],
        ][axis];
    let spacing = covered as f64 / pixels as f64;
    Samples {
        count: pixels / covered,
        first: if cosited[axis] {
            0.5 / pixels as f64
        } else {
            spacing / 2.0
        },
        spacing,
    }
}

fn taps(scaler: &str, from: &Samples, to: &Samples, index: usize) -> Vec<(usize, f64)> {
    if from.spacing == to.spacing {
        return vec![(index, 1.0)];
    }
    let position = to.first + index as f64 * to.spacing;
    let width = from.spacing.max(to.spacing);
    let beyond = (4.0 * width / from.spacing) as isize;
    let tap = |sample: isize| {
        let distance = (from.first + sample as f64 * from.spacing - position).abs() / width;
        (
            sample.clamp(0, from.count as isize - 1) as usize,
            weight(scaler, distance),
        )
    };
    let taps: Vec<_> = (-beyond..from.count as isize + beyond)
        .map(tap)
        .filter(|&(_, weight)| weight != 0.0)
        .collect();
    let total: f64 = taps.iter().map(|(_, weight)| weight).sum();
    taps.into_iter()
        .map(|(sample, weight)| (sample, weight / total))
        .collect()
}

/// `cosited` is the picture's siting, and then the target's.
pub fn scale(
    picture: &Picture,
    target: Geometry,
    scaler: &str,
    cosited: [[bool; 2]; 2],
) -> Picture {
    let gain = f64::from(1 << (target.depth() - picture.geometry.depth()));
    let tables: Vec<_> = (target.component_sizes().into_iter().enumerate())
        .map(|(component, (width, height))| {
            [0, 1].map(|axis| {
                let from = samples(picture.geometry, component, cosited[0], axis);
                let to = samples(target, component, cosited[1], axis);
                Vec::from_iter(
                    (0..[width, height][axis]).map(|index| taps(scaler, &from, &to, index)),
                )
            })
        })
        .collect();
    Picture::from_fn(target, |component, x, y| {
        let [columns, rows] = &tables[component];
        let plane = &picture.planes[component];
        let along = |row: usize| {
            columns[x]
                .iter()
                .map(|&(column, weight)| weight * f64::from(plane.at(column, row)))
                .sum::<f64>()
        };
        let value: f64 = rows[y]
            .iter()
            .map(|&(row, weight)| weight * along(row))
            .sum();
        // Simple ratios give exact halves, which the doubles must not miss.
        (value * gain + 1e-9)
            .round()
            .clamp(0.0, target.peak().into()) as u16
    })
}
