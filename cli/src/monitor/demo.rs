//! A generated channel whose encoder has one fault after another.

use std::sync::Mutex;

use anyhow::{Context, Result};
use gst::prelude::*;
use gst::{PadProbeReturn, PadProbeType};

pub const CONFIG: &str = r#"
[[channel]]
name = "Demo"
reference = """
    videotestsrc is-live=true pattern=ball foreground-color=0xffffc040 background-color=0xff305080
    ! video/x-raw,format=I420,width=192,height=108,framerate=15/1 ! tee name=studio ! queue"""
distorted = """
    studio. ! queue name=faulty ! x264enc tune=zerolatency speed-preset=veryfast pass=quant quantizer=20 threads=1
    ! avdec_h264 max-threads=1"""

[channel.settings]
alarms = "vmaf<60:hold=1s:clear=500ms|freeze|black|loss"
max-delay = "500ms"
"#;
const WIDTH: usize = 192;
const HEIGHT: usize = 108;

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    Blocks,
    Freeze,
    Black,
    Outage,
}

const FAULTS: [Fault; 4] = [Fault::Blocks, Fault::Freeze, Fault::Black, Fault::Outage];
/// The picture is healthy for this long, and then has the next fault for as long.
const SECONDS: u64 = 3;

pub fn add_faults(pipeline: &gst::Pipeline) -> Result<()> {
    let pad = pipeline
        .by_name("faulty")
        .and_then(|queue| queue.static_pad("src"))
        .context("no queue is called faulty")?;
    let last_healthy = Mutex::new(Vec::new());
    pad.add_probe(PadProbeType::BUFFER, move |_, info| {
        let (Some(buffer), Ok(mut last_healthy)) = (info.buffer_mut(), last_healthy.lock()) else {
            return PadProbeReturn::Ok;
        };
        let turn = (buffer.pts().unwrap_or_default().seconds() / SECONDS) as usize;
        let fault = (turn % 2 == 1).then_some(FAULTS[turn / 2 % FAULTS.len()]);
        // This copies the picture, which the reference shares.
        let Ok(mut picture) = buffer.make_mut().map_writable() else {
            return PadProbeReturn::Ok;
        };
        match fault {
            None => *last_healthy = picture.to_vec(),
            Some(Fault::Blocks) => pixelate(&mut picture[..WIDTH * HEIGHT]),
            Some(Fault::Freeze) => {
                for (sample, old) in picture.iter_mut().zip(&*last_healthy) {
                    *sample = *old;
                }
            }
            Some(Fault::Black) => {
                let (luma, chroma) = picture.split_at_mut(WIDTH * HEIGHT);
                luma.fill(16);
                chroma.fill(128);
            }
            Some(Fault::Outage) => return PadProbeReturn::Drop,
        }
        PadProbeReturn::Ok
    });
    Ok(())
}

/// Each block becomes its mean.
fn pixelate(luma: &mut [u8]) {
    const BLOCK: usize = 6;
    for band in luma.chunks_exact_mut(BLOCK * WIDTH) {
        for left in (0..WIDTH).step_by(BLOCK) {
            let block =
                (0..BLOCK * BLOCK).map(|index| index / BLOCK * WIDTH + left + index % BLOCK);
            let mean =
                block.clone().map(|at| usize::from(band[at])).sum::<usize>() / (BLOCK * BLOCK);
            for at in block {
                band[at] = mean as u8;
            }
        }
    }
}
