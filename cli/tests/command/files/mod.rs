//! Files as people have them. Each right score is libvmaf's, on the frames that the `ffmpeg` command shows.

mod colour;
mod damage;
mod formats;
mod framing;
mod orientation;
mod playlists;
mod rates;
mod sharing;
mod splits;
mod times;

use gst_video::VideoFormat;
use serde_json::Value;
use vmafcompare_tests::footage::{Shot, film};
use vmafcompare_tests::picture::{Clip, Geometry, Picture};
use vmafcompare_tests::{clips, oracle, parity};

use crate::{Desk, Ran, y4m};

const GOOD: &str = "-c:v libx264 -preset veryfast -threads 1 -crf 10";
const POOR: &str = "-c:v libx264 -preset veryfast -threads 1 -crf 30";
const AV1: &str = "-c:v libsvtav1 -preset 12 -crf 45";
const X265: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none:pools=1";
const PSNR_Y: &str = "psnr=enable_chroma=false";
const SIZE: Geometry = Geometry::new(320, 180, VideoFormat::I420);
/// As for the scaler: FFmpeg rounds a conversion in its own way.
const CONVERSION_TOLERANCE: f64 = 0.1;

/// Two files, and what a careful expert would do to them.
#[derive(Clone, Copy)]
struct Case<'a> {
    names: [&'a str; 2],
    flags: &'a str,
    /// The options of `ffmpeg` that come before each input.
    options: [&'a str; 2],
    filters: [&'a str; 2],
    is_converted: bool,
    remark: Option<&'a str>,
}

fn case<'a>(reference: &'a str, distorted: &'a str) -> Case<'a> {
    Case {
        names: [reference, distorted],
        flags: "",
        options: [""; 2],
        filters: ["null"; 2],
        is_converted: false,
        remark: None,
    }
}

impl<'a> Case<'a> {
    fn flags(self, flags: &'a str) -> Self {
        Self { flags, ..self }
    }

    fn options(self, options: [&'a str; 2]) -> Self {
        Self { options, ..self }
    }

    fn reference(mut self, filter: &'a str) -> Self {
        self.filters[0] = filter;
        self
    }

    fn distorted(mut self, filter: &'a str) -> Self {
        self.filters[1] = filter;
        self
    }

    /// Only the means are compared, within [`CONVERSION_TOLERANCE`].
    fn converted(self) -> Self {
        Self {
            is_converted: true,
            ..self
        }
    }

    /// The summary and the log must say this.
    fn says(self, remark: &'a str) -> Self {
        Self {
            remark: Some(remark),
            ..self
        }
    }
}

impl Desk {
    /// Holds generated footage as `long.y4m`, its first 24 frames as `src.y4m`, a master of those as `ref.mp4`,
    /// and the master's encode as `enc.mp4`.
    fn generated() -> Self {
        let desk = Self::new();
        let shot = |seed| film(SIZE, &[(Shot::Moving(0.01), 72)], seed);
        let coloured = |(luma, tint): (&Picture, Picture)| {
            Picture::from_fn(SIZE, |component, x, y| match component {
                0 => luma.planes[0].at(x, y),
                _ => 112 + tint.planes[0].at(x + 80 * component, y) / 8,
            })
        };
        desk.write(
            "long.y4m",
            y4m(&Vec::from_iter(shot(1).iter().zip(shot(2)).map(coloured))),
        );
        desk.with_masters()
    }

    /// The same of a camera's footage.
    fn filmed() -> Self {
        let desk = Self::new();
        std::os::unix::fs::symlink(clips::path("seeking_384x288.mp4"), desk.path("clip.mp4"))
            .unwrap();
        desk.ffmpeg("-i clip.mp4 -vf crop=320:180:32:40,setsar=1 -frames:v 72 long.y4m");
        desk.with_masters()
    }

    fn with_masters(self) -> Self {
        self.ffmpeg(&format!(
            "-i long.y4m -frames:v 24 src.y4m -frames:v 24 {GOOD} ref.mp4"
        ));
        self.ffmpeg(&format!("-i ref.mp4 {POOR} enc.mp4"));
        self
    }

    /// Adds `rgb.mov`, its encode `rgb-enc.mp4`, a frame as `a.png` and `a.jpg`, and the latter as `b.png`.
    fn with_rgb(self) -> Self {
        self.ffmpeg("-i src.y4m -c:v png -pix_fmt rgb24 rgb.mov -frames:v 1 -pix_fmt rgb24 a.png");
        self.ffmpeg(&format!("-i rgb.mov -pix_fmt yuv420p {POOR} rgb-enc.mp4"));
        self.ffmpeg("-i a.png -q:v 8 -pix_fmt yuvj420p a.jpg");
        self.ffmpeg("-i a.jpg -pix_fmt rgb24 b.png");
        self
    }

    #[track_caller]
    fn ffmpeg(&self, line: &str) {
        let mut command = self.bounded("ffmpeg");
        command
            .env("SVT_LOG", "1")
            .args(["-nostdin", "-v", "error", "-y"]);
        Ran::from(command.args(line.split_whitespace()).output().unwrap()).ok();
    }

    /// The luma of each frame that FFmpeg shows, with its width and its depth.
    fn shown(&self, options: &str, name: &str, filter: &str) -> (Vec<Vec<u16>>, usize, u32) {
        self.ffmpeg(&format!(
            "{options} -i {name} -fps_mode passthrough -vf {filter},extractplanes=y,setpts=N/TB -strict -1 shown.y4m"
        ));
        let bytes = self.bytes("shown.y4m");
        let (header, frames) =
            bytes.split_at(bytes.iter().position(|&byte| byte == b'\n').unwrap() + 1);
        let header = String::from_utf8_lossy(header);
        let number = |tag| {
            header
                .split_whitespace()
                .find_map(|word| word.strip_prefix(tag)?.parse::<usize>().ok())
        };
        let (width, height) = (number("W").unwrap(), number("H").unwrap());
        let depth = number("Cmono").unwrap_or(8);
        let luma = |frame: &[u8]| {
            let samples = frame[6..].chunks(depth.div_ceil(8));
            Vec::from_iter(samples.map(|bytes| {
                bytes
                    .iter()
                    .rfold(0, |high, &low| high << 8 | u16::from(low))
            }))
        };
        let frames = frames.chunks(6 + width * height * depth.div_ceil(8));
        (frames.map(luma).collect(), width, depth as u32)
    }

    fn right_scores(&self, case: Case) -> Vec<oracle::Scores> {
        let sides =
            [0, 1].map(|side| self.shown(case.options[side], case.names[side], case.filters[side]));
        let depth = sides[0].2.max(sides[1].2);
        let format = match depth {
            8 => VideoFormat::I420,
            10 => VideoFormat::I42010le,
            12 => VideoFormat::I42012le,
            _ => VideoFormat::P016Le,
        };
        let [reference, distorted] = sides.map(|(frames, width, own_depth)| {
            let picture = |luma: Vec<u16>| {
                let geometry = Geometry::new(width, luma.len() / width, format);
                Picture::from_fn(geometry, |_, x, y| {
                    luma[y * width + x] << (depth - own_depth)
                })
            };
            Vec::from_iter(frames.into_iter().map(picture))
        });
        assert_eq!(
            reference.len(),
            distorted.len(),
            "{:?}: FFmpeg's frames",
            case.names
        );
        oracle::score(
            &Clip {
                reference,
                distorted,
            },
            parity::DEFAULT_MODEL,
            PSNR_Y,
        )
        .frames
    }

    /// The command must give the right scores, with no warning. Returns its log.
    #[track_caller]
    fn check(&self, case: Case) -> Value {
        let what = format!("{} {}", case.names.join(" "), case.flags);
        let ran = self
            .run(&format!("{what} --feature {PSNR_Y} -o log.json"))
            .ok();
        let is_status = |line: &&str| line.starts_with("aligned: ");
        assert!(
            ran.complaints().iter().all(is_status),
            "{what}: {}",
            ran.stderr
        );
        let log = self.json("log.json");
        if let Some(remark) = case.remark {
            let logged = log["vmafcompare"]["adjustments"].to_string();
            assert!(
                ran.stdout.contains(remark) && logged.contains(remark),
                "{what}: {}",
                ran.stdout
            );
        }
        let (ours, right) = (oracle::logged_scores(&log), self.right_scores(case));
        if !case.is_converted {
            parity::assert_matches(&ours, &right, &what);
            return log;
        }
        assert_eq!(ours.len(), right.len(), "{what}: frames");
        for key in ["vmaf", "psnr_y"] {
            let mean = |frames: &[oracle::Scores]| {
                frames.iter().map(|scores| scores[key]).sum::<f64>() / frames.len() as f64
            };
            let (ours, right) = (mean(&ours), mean(&right));
            parity::report((ours - right).abs(), &format!("in the mean {key}: {what}"));
            assert!(
                (ours - right).abs() <= CONVERSION_TOLERANCE,
                "{what}: {key} is {ours}, and should be {right}"
            );
        }
        log
    }
}
