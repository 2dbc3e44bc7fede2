//! Seeded storms of faults, ends, failures, flushes and restarts on both sides.

use fastrand::Rng;
use gst::prelude::*;
use vmafcompare_tests::pipeline::SIDES;

use super::Station;
use super::faults::FAULTS;
use crate::CEILING;

const SETTINGS: [&str; 4] = [
    "pairing=timestamp window=200000000 alarms=freeze|black|loss",
    "pairing=content alarms=mismatch|ref-loss|dist-black",
    "pairing=timestamp subsample=2",
    // Each frame is awaited before the next is sent, so its scores must not need that one.
    "pairing=timestamp attach-meta=true features=psnr max-delay=50000000",
];

fn storm(seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let settings = SETTINGS[seed as usize % SETTINGS.len()];
    let mut station = Station::new(&format!(
        "max-delay=200000000 max-memory=10000000 {settings}"
    ));
    station.score_some();
    let mut is_on = [true; 2];
    for _ in 0..12 {
        let side = rng.usize(..2);
        let mut spoil = None;
        match rng.u8(..6) {
            _ if !is_on[side] => {
                station.restart(side);
                is_on[side] = true;
            }
            0 => {
                station.end(side);
                is_on[side] = false;
            }
            1 => {
                station.fail(side);
                is_on[side] = false;
            }
            2 => station.restart(side),
            3 => {
                let element = station.pipeline.element("c");
                let sink = element
                    .static_pad(&format!("{}_sink", SIDES[side]))
                    .unwrap();
                let segment = sink.sticky_event::<gst::event::Segment>(0);
                sink.send_event(gst::event::FlushStart::new());
                sink.send_event(gst::event::FlushStop::new(false));
                sink.send_event(segment.unwrap());
            }
            _ => spoil = Some(FAULTS[rng.usize(..FAULTS.len())].0),
        }
        for _ in 0..rng.usize(1..4) {
            let frame = |at: usize| match spoil.filter(|_| at == side) {
                Some(spoil) => spoil(station.frame()),
                None => station.frame(),
            };
            station.send([0, 1].map(|at| is_on[at].then(|| frame(at))));
        }
    }
    for side in (0..2).filter(|&side| !is_on[side]) {
        station.restart(side);
    }
    station.score_some();
    let outcome = station.pipeline.stop();
    assert_eq!(outcome.error, None);
    let summarised = outcome
        .summaries
        .iter()
        .map(|of| of.get::<u64>("frames").unwrap());
    assert_eq!(summarised.sum::<u64>(), outcome.frames.len() as u64);
    for (pts, scores) in outcome.each("pts").into_iter().zip(outcome.scores()) {
        assert_eq!(
            scores["psnr_y"], CEILING,
            "at {pts}: {:?}",
            outcome.warnings
        );
    }
}

#[test]
fn every_frame_reaches_every_branch_and_scoring_resumes() {
    let storms = std::env::var("VMAFCOMPARE_STORMS").map_or(8, |count| count.parse().unwrap());
    for seed in 0..storms {
        println!("seed {seed}");
        storm(seed);
    }
}
