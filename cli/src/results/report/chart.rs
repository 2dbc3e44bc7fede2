//! A line chart in SVG. Its positions are percentages, so it takes any width while its text keeps its size.

use std::fmt::Write;

use super::text;
use crate::terminal::clock;

/// style.css has this many.
const COLOURS: usize = 8;
const TICKS: f64 = 5.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Scale {
    Linear,
    Logarithmic,
    Seconds,
}

pub struct Line {
    pub name: String,
    pub points: Vec<[f64; 2]>,
    /// With one for each point, the points are drawn.
    pub labels: Vec<String>,
    pub is_hull: bool,
}

struct Axis {
    scale: Scale,
    ends: [f64; 2],
}

impl Axis {
    fn new(scale: Scale, values: impl Iterator<Item = f64>) -> Self {
        let mut axis = Self {
            scale,
            ends: [f64::MAX, f64::MIN],
        };
        for value in values {
            let value = axis.straightened(value);
            axis.ends = [axis.ends[0].min(value), axis.ends[1].max(value)];
        }
        let [low, high] = axis.ends;
        let margin = if high > low { (high - low) * 0.03 } else { 1.0 };
        axis.ends = [low - margin, high + margin];
        axis
    }

    fn straightened(&self, value: f64) -> f64 {
        if self.scale == Scale::Logarithmic {
            value.log10()
        } else {
            value
        }
    }

    fn percent(&self, value: f64) -> f64 {
        100.0 * (self.straightened(value) - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    /// Round values within it, with their labels.
    fn ticks(&self) -> Vec<(f64, String)> {
        let is_logarithmic = self.scale == Scale::Logarithmic;
        let [low, high] = self
            .ends
            .map(|end| if is_logarithmic { 10f64.powf(end) } else { end });
        let round_numbers = |from: f64| {
            (from.log10().floor() as i32..)
                .flat_map(|power| [1.0, 2.0, 5.0].map(|of| of * 10f64.powi(power)))
        };
        if is_logarithmic && high > 5.0 * low {
            let all = Vec::from_iter(
                round_numbers(low)
                    .skip_while(|&of| of < low)
                    .take_while(|&of| of <= high),
            );
            let some = all
                .iter()
                .step_by(all.len().div_ceil(TICKS as usize + 1).max(1));
            return some.map(|&value| (value, value.to_string())).collect();
        }
        let least = (high - low) / TICKS;
        let step = round_numbers(least)
            .find(|&step| step >= least)
            .unwrap_or(least);
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let label = |value: f64| match self.scale {
            Scale::Seconds if decimals == 0 => clock((value * 1e9) as u64).replace(".000", ""),
            _ => format!("{value:.decimals$}"),
        };
        let values = ((low / step).ceil() as i64..=(high / step).floor() as i64)
            .map(|count| count as f64 * step);
        values.map(|value| (value, label(value))).collect()
    }
}

/// `title` is plain text. `across` is the scale of the first coordinate.
pub fn chart(title: &str, across: Scale, lines: &[Line]) -> String {
    let points = || lines.iter().flat_map(|line| &line.points);
    if points().next().is_none() {
        return String::new();
    }
    let across = Axis::new(across, points().map(|point| point[0]));
    let up = Axis::new(Scale::Linear, points().map(|point| point[1]));
    let place = |&[x, y]: &[f64; 2]| [across.percent(x), 100.0 - up.percent(y)];
    let (mut axes, mut paths, mut dots, mut legend) = Default::default();
    let [axes, paths, dots, legend]: [&mut String; 4] =
        [&mut axes, &mut paths, &mut dots, &mut legend];
    for (value, label) in up.ticks() {
        let y = 100.0 - up.percent(value);
        let _ = write!(
            axes,
            r#"<line x2="100%" y1="{y:.2}%" y2="{y:.2}%"/><text class="up" x="-8" y="{y:.2}%">{label}</text>"#
        );
    }
    for (value, label) in across.ticks() {
        let x = across.percent(value);
        let _ = write!(
            axes,
            r#"<line y2="100%" x1="{x:.2}%" x2="{x:.2}%"/><text x="{x:.2}%" y="100%" dy="16">{label}</text>"#
        );
    }
    for (number, line) in lines.iter().enumerate() {
        let class = if line.is_hull {
            "hull".into()
        } else {
            format!("c{}", number % COLOURS)
        };
        let places = line.points.iter().map(place);
        let path = String::from_iter(places.clone().map(|[x, y]| format!("{x:.2},{y:.2} ")));
        let _ = write!(paths, r#"<polyline class="{class}" points="{path}"/>"#);
        for ([x, y], label) in places.zip(&line.labels) {
            let _ = write!(
                dots,
                r#"<circle class="{class}" cx="{x:.2}%" cy="{y:.2}%" r="4.5"><title>{}</title></circle>"#,
                text(label)
            );
        }
        let _ = write!(
            legend,
            r#"<span><i class="{class}"></i>{}</span> "#,
            text(&line.name)
        );
    }
    let title = text(title);
    format!(
        r#"<h3>{title}</h3><div class="chart"><svg role="img" aria-label="{title}">{axes}<svg viewBox="0 0 100 100" preserveAspectRatio="none">{paths}</svg>{dots}</svg></div><p class="legend">{legend}</p>"#
    )
}
