//! The worst frames, with their pictures and maps.

use anyhow::Result;
use gst::glib::base64_encode;
use vmafcompare::{DamageMap, Direction, PairInfo};

use super::text;
use crate::results::heat::Heat;
use crate::results::outcome::{Outcome, score_text};

/// How many frames the metrics after the main one pick together, and each at most. Each picks at least one.
const FURTHER_FRAMES: usize = 12;
const FURTHER_FRAMES_EACH: usize = 3;
/// The maps that explain the keys which begin so.
const MAPS: [(&str, &[&str]); 12] = [
    ("vmaf", &["vif", "adm"]),
    ("integer_vif", &["vif"]),
    ("integer_adm", &["adm"]),
    ("psnr_y", &["psnr"]),
    ("mse_y", &["psnr"]),
    ("float_psnr", &["psnr"]),
    ("ssimulacra2", &["ssimulacra2"]),
    ("ssim", &["ssim"]),
    ("float_ssim", &["float_ssim"]),
    ("cambi", &["cambi"]),
    ("butteraugli", &["butteraugli"]),
    ("cvvdp", &["cvvdp"]),
];

/// A pair that one metric or more has among its worst.
pub struct WorstFrame {
    pub pair: PairInfo,
    picks: Vec<Pick>,
}

struct Pick {
    key: String,
    /// 1 is the worst.
    rank: usize,
    score: f64,
}

/// A worst frame's JPEG pictures, and its maps.
pub struct Still {
    pub reference: Option<Vec<u8>>,
    pub distorted: Vec<u8>,
    pub maps: Vec<DamageMap>,
}

/// How many of its worst moments the key at this position shows.
pub fn shown_moments(outcome: &Outcome, position: usize) -> usize {
    match position {
        0 => usize::MAX,
        _ if Direction::of_key(&outcome.keys[position]) == Direction::Neither => 0,
        _ => (FURTHER_FRAMES / (outcome.keys.len() - 1)).clamp(1, FURTHER_FRAMES_EACH),
    }
}

impl WorstFrame {
    /// Each pair once, with the main metric's first.
    pub fn all(outcome: &Outcome) -> Vec<Self> {
        let mut frames: Vec<Self> = Vec::new();
        for (position, (key, moments)) in outcome.keys.iter().zip(&outcome.worst).enumerate() {
            for (rank, moment) in (1..).zip(moments).take(shown_moments(outcome, position)) {
                let (key, pair, score) = (key.clone(), moment.pair, moment.score);
                let pick = Pick { key, rank, score };
                match frames.iter_mut().find(|of| of.pair.index == pair.index) {
                    Some(frame) => frame.picks.push(pick),
                    None => frames.push(Self {
                        pair,
                        picks: vec![pick],
                    }),
                }
            }
        }
        frames
    }

    pub fn mapped_metrics(&self) -> Vec<&'static str> {
        let of_pick = |pick: &Pick| MAPS.iter().find(|(stem, _)| pick.key.starts_with(stem));
        self.picks
            .iter()
            .filter_map(of_pick)
            .flat_map(|(_, metrics)| *metrics)
            .copied()
            .collect()
    }
}

pub fn section(outcome: &Outcome, frames: &[WorstFrame], stills: Result<Vec<Still>>) -> String {
    let depth = outcome.run.depth.unwrap_or(u8::BITS);
    let entry = |(position, frame): (usize, &WorstFrame)| {
        let pick = |Pick { key, rank, score }: &Pick| {
            format!(
                "<span><span class=\"rank\">{rank}</span>{} {}</span> ",
                text(key),
                score_text(*score)
            )
        };
        format!(
            "<div class=\"moment\"><h3>{}<small>at {}</small></h3>{}</div>",
            String::from_iter(frame.picks.iter().map(pick)),
            outcome.place(&frame.pair),
            stills
                .as_ref()
                .map_or_else(|_| String::new(), |all| viewer(&all[position], depth)),
        )
    };
    let hint = match &stills {
        Ok(_) if outcome.keys.iter().any(|key| key.starts_with("vmaf")) => {
            "VMAF itself has no map. VIF and ADM are what it mostly goes by.".into()
        }
        Ok(_) => String::new(),
        Err(cause) => text(&format!("There are no pictures: {cause:#}.")),
    };
    let entries = String::from_iter(frames.iter().enumerate().map(entry));
    format!(
        "<section><h2>Worst frames <small>{hint}</small></h2><div class=\"moments\">{entries}</div></section>"
    )
}

/// viewer.js brings it to life.
fn viewer(still: &Still, depth: u32) -> String {
    let image = |name: &str, jpeg: &[u8]| {
        format!(
            "<img class=\"{name}\" alt=\"{name}\" src=\"data:image/jpeg;base64,{}\">",
            base64_encode(jpeg)
        )
    };
    let button = |view: &str, label: &str, caption: &str| {
        format!("<button data-view=\"{view}\" data-caption=\"{caption}\">{label}</button>")
    };
    let (mut buttons, mut layers, mut slider) =
        (button("picture", "Picture", ""), String::new(), "");
    if let Some(reference) = &still.reference {
        buttons = button(
            "wipe",
            "Wipe",
            "The reference is on the left, and the distorted frame on the right.",
        ) + &button(
            "difference",
            "Difference",
            "The difference of the two pictures, five times as strong.",
        );
        layers = image("reference", reference);
        slider = "<input type=\"range\" aria-label=\"wipe\" max=\"1\" step=\"any\" value=\"0.5\">";
    }
    layers += &image("distorted", &still.distorted);
    for map in &still.maps {
        let (heat, metric, [columns, rows]) =
            (Heat::on_own_scale(map, depth), map.metric, map.grid());
        let caption = format!(
            "Where {metric} finds damage: from clear for none to yellow for {:.3}.",
            heat.full_scale
        );
        buttons += &button(metric, &format!("{metric} map"), &caption);
        layers += &format!(
            "<canvas data-layer=\"{metric}\" width=\"{columns}\" height=\"{rows}\" style=\"width:{:.3}%;height:{:.3}%\" data-cells=\"{}\"></canvas>",
            100.0 * columns as f32 / heat.extent[0],
            100.0 * rows as f32 / heat.extent[1],
            base64_encode(heat.colours.as_flattened()),
        );
    }
    format!(
        "<div class=\"tools\">{buttons}<button class=\"zoom\">Zoom 1×</button></div>\
         <div class=\"stage\"><div class=\"sheet\">{layers}<hr></div></div>{slider}<small></small>"
    )
}
