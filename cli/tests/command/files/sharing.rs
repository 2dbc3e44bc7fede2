//! `--device all`. The right log is that of one device.

use needs::needs;
use serde_json::Value;

use super::splits::X264;
use crate::{Desk, Ran, frames, undivided};

const METRICS: &str = "-n --feature psnr=enable_apsnr=true --feature motion --backend vulkan";

impl Desk {
    /// Runs the command as on a machine whose devices are `count` of lavapipe.
    fn on_devices(&self, count: usize, line: &str) -> (Ran, Value) {
        let folder = std::fs::read_dir("/usr/share/vulkan/icd.d")
            .unwrap()
            .flatten();
        let mut manifests = folder.map(|entry| entry.path());
        let manifest = manifests
            .find(|path| path.to_string_lossy().contains("lvp_icd"))
            .unwrap();
        let copies = (0..count).map(|number| {
            let copy = self.path(format!("{number}.icd.json"));
            std::fs::copy(&manifest, &copy).unwrap();
            copy
        });
        let drivers = std::env::join_paths(copies).unwrap();
        let mut command = self.command(&format!("{line} {METRICS} --device all -o log.json"));
        command
            .env("VK_DRIVER_FILES", &drivers)
            .env("VK_ICD_FILENAMES", &drivers);
        // It would list one driver's device once.
        command
            .env("NODEVICE_SELECT", "1")
            .env("GST_DEBUG", "vmafcompare:4");
        (command.output().unwrap().into(), self.json("log.json"))
    }

    #[track_caller]
    fn assert_shared(&self, line: &str, pairs: usize) {
        let (alone, expected) = self.on_devices(1, line);
        let (shared, log) = self.on_devices(2, line);
        assert_eq!(
            (shared.code, frames(&log).len()),
            (alone.code, pairs),
            "{line}: {}",
            shared.stderr
        );
        assert_eq!(
            [alone, shared].map(|ran| ran.stderr.matches(" takes pairs ").count()),
            [0, 2],
            "{line}"
        );
        let [mut log, mut expected] = [log, expected].map(undivided);
        assert!(
            log["frames"].take() == expected["frames"].take(),
            "{line}: the frames differ"
        );
        assert_eq!(log, expected, "{line}");
    }
}

#[needs("ffmpeg", "software-vulkan")]
#[test]
fn two_devices_give_the_log_of_one() {
    let desk = Desk::long();
    desk.ffmpeg(&format!(
        "-i src.y4m {X264} -g 25 dis.mp4 -frames:v 200 {X264} -g 25 short.mkv"
    ));
    desk.assert_shared("ref.mp4 dis.mp4", 260);
    desk.assert_shared(
        "src.y4m dis.mp4 --pairing index --start 101 --frames 100 --subsample 3",
        33,
    );
    // It misses the threshold by its length.
    desk.assert_shared("ref.mp4 short.mkv --fail-below psnr_y=1", 200);
    // The second device's piece lies beyond the last pair.
    desk.assert_shared("ref.mp4 dis.mp4 --offset 6s", 110);
}

#[needs("software-vulkan")]
#[test]
fn a_title_that_cannot_be_shared_gets_one_device_and_a_warning() {
    let (ran, log) = Desk::small(4).on_devices(2, "ref.y4m dis.y4m --alarms black");
    assert!(
        ran.ok()
            .stderr
            .contains("only one device scores, because alarms")
            && frames(&log).len() == 4
    );
}
