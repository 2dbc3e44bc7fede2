//! Choosing a back end, and what the CPU's does with threads and with a producer's buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use gst::prelude::*;
use gst_video::VideoFormat::{I420, I42010le, Nv12};
use needs::needs;
use vmafcompare_tests::content;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::pipeline::{Feed, Outcome, Pipeline, SIDES, compare};

const SMALL: Geometry = Geometry::new(96, 64, I420);
const FRAMES: usize = 12;
const CPU_PSNR: &str = "backend=cpu model=none features=psnr";

fn feeds(geometry: Geometry) -> [Feed; 2] {
    content::moving(geometry, FRAMES, 1)
        .sides()
        .map(Feed::plain)
}

fn setup(outcome: &Outcome, field: &str) -> String {
    outcome.setups[0].get(field).unwrap()
}

/// Sends the feeds in buffers of a pool that may grow to `max_buffers`, or without limit for 0.
fn compare_pooled(feeds: [&Feed; 2], max_buffers: u32, properties: &str) -> Outcome {
    let pipeline = Pipeline::comparing(properties);
    pipeline.play();
    for (side, feed) in SIDES.into_iter().zip(feeds) {
        let pool = gst::BufferPool::new();
        let mut config = pool.config();
        config.set_params(
            Some(&feed.caps),
            feed.buffers[0].size() as u32,
            0,
            max_buffers,
        );
        pool.set_config(config).unwrap();
        pool.set_active(true).unwrap();
        let source = pipeline.app_src(side);
        source.set_caps(Some(&feed.caps));
        for original in &feed.buffers {
            // No other reference may be left, or the source would send a copy that has no pool.
            let mut buffer = pool.acquire_buffer(None).unwrap();
            let target = buffer.get_mut().unwrap();
            target
                .copy_from_slice(0, &original.map_readable().unwrap())
                .unwrap();
            let flags = gst::BufferCopyFlags::TIMESTAMPS | gst::BufferCopyFlags::META;
            original.copy_into(target, flags, ..).unwrap();
            let _ = source.push_buffer(buffer);
        }
        pipeline.end(side);
    }
    pipeline.finish()
}

#[test]
fn the_setup_names_the_cpu_its_instructions_and_its_threads() {
    let outcome = compare(feeds(SMALL).each_ref(), "backend=cpu threads=3 cpumask=255").ok();
    assert_eq!(setup(&outcome, "backend"), "cpu");
    assert_eq!(setup(&outcome, "device"), "CPU (no SIMD, 3 threads)");
    assert!(outcome.warnings.is_empty(), "{:?}", outcome.warnings);
}

#[needs("software-vulkan")]
#[test]
fn device_cpu_is_a_software_vulkan_device_with_the_same_scores() {
    let feeds = feeds(SMALL);
    let software = compare(feeds.each_ref(), "device=cpu size=128x96").ok();
    assert_eq!(setup(&software, "backend"), "vulkan");
    let native = compare(feeds.each_ref(), "backend=cpu size=128x96").ok();
    assert_eq!(native.scores(), software.scores());
}

#[test]
fn a_vulkan_device_with_the_cpu_back_end_is_refused() {
    let outcome = Pipeline::comparing("backend=cpu device=0").finish();
    outcome.failed(&["device=0", "backend=cpu"]);
}

#[test]
fn no_score_depends_on_the_threads_or_the_instruction_set() {
    let features = vmafcompare_tests::parity::feature_names().join("|");
    for format in [I420, I42010le] {
        let feeds = content::moving(Geometry::new(198, 182, format), 5, 2)
            .sides()
            .map(Feed::plain);
        let scores = |settings: &str| {
            let properties = format!("backend=cpu features={features} size=226x186 {settings}");
            compare(feeds.each_ref(), &properties).ok().scores()
        };
        let plain = scores("threads=1 cpumask=255");
        for settings in ["threads=1", "threads=7", "threads=2 cpumask=48"] {
            assert_eq!(scores(settings), plain, "{settings}");
        }
    }
}

#[test]
fn elements_share_their_threads() {
    // No other test asks for this many, and only such a pool has a thread with this number.
    let last_threads = || {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap();
        let names =
            tasks.filter_map(|task| std::fs::read_to_string(task.ok()?.path().join("comm")).ok());
        names.filter(|name| name.trim() == "vmaf-cpu-300").count()
    };
    let feeds = feeds(SMALL);
    let start = || {
        let mut pipeline = Pipeline::comparing(&format!("{CPU_PSNR} threads=301"));
        pipeline.play();
        for (side, feed) in SIDES.into_iter().zip(&feeds) {
            pipeline.send(side, feed);
        }
        pipeline.wait_until(|outcome| !outcome.frames.is_empty());
        pipeline
    };
    let _running = [start(), start(), start()];
    // A thread names itself once it has started.
    for _ in 0..3000 {
        if last_threads() > 0 {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    assert_eq!(last_threads(), 1);
}

#[test]
fn only_planar_buffers_that_a_pool_can_spare_are_read_in_place() {
    let all = 2 * FRAMES as u64;
    for (format, max_buffers, copies) in [
        (I420, 0, 0),
        (I42010le, 0, 0),
        (I420, 100, all),
        (Nv12, 0, all),
    ] {
        let feeds = feeds(Geometry { format, ..SMALL });
        let copied = compare(feeds.each_ref(), CPU_PSNR).ok();
        assert_eq!(copied.count("host-copies"), all);
        let outcome = compare_pooled(feeds.each_ref(), max_buffers, CPU_PSNR).ok();
        assert_eq!(
            outcome.count("host-copies"),
            copies,
            "{format:?} from a pool of {max_buffers}"
        );
        assert_eq!(outcome.scores(), copied.scores());
        let strict = compare_pooled(
            feeds.each_ref(),
            max_buffers,
            &format!("{CPU_PSNR} import=zero-copy"),
        );
        assert_eq!(strict.error.is_some(), copies > 0, "{:?}", strict.error);
    }
}

#[test]
fn bits_above_the_depth_are_ignored_in_a_pool_too() {
    let clean = feeds(Geometry {
        format: I42010le,
        ..SMALL
    });
    let dirty = clean.each_ref().map(|feed| {
        let soil = |original: &gst::Buffer| {
            let mut buffer = original.copy_deep().unwrap();
            // This is the high byte of the last sample of Cr.
            *buffer
                .make_mut()
                .map_writable()
                .unwrap()
                .last_mut()
                .unwrap() |= 0x80;
            buffer
        };
        Feed::new(feed.caps.clone(), feed.buffers.iter().map(soil))
    });
    let in_place = format!("{CPU_PSNR} import=zero-copy");
    let outcome = compare_pooled([&dirty[0], &clean[1]], 0, &in_place).ok();
    assert_eq!(
        outcome.scores(),
        compare(clean.each_ref(), CPU_PSNR).ok().scores()
    );
}

#[test]
fn an_applications_own_memory_is_given_back_before_its_partner_comes() {
    struct Lent(Vec<u8>, Arc<AtomicUsize>);
    impl AsRef<[u8]> for Lent {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    impl Drop for Lent {
        fn drop(&mut self) {
            self.1.fetch_add(1, Ordering::SeqCst);
        }
    }
    let [reference, _] = feeds(SMALL);
    let returned = Arc::new(AtomicUsize::new(0));
    let lend = |original: &gst::Buffer| {
        let bytes = original.map_readable().unwrap().to_vec();
        let mut buffer = gst::Buffer::from_slice(Lent(bytes, returned.clone()));
        buffer.make_mut().set_pts(original.pts());
        buffer
    };
    let pipeline = Pipeline::comparing(CPU_PSNR);
    pipeline.play();
    pipeline.send(
        "ref",
        &Feed::new(
            reference.caps.clone(),
            reference.buffers[..2].iter().map(lend),
        ),
    );
    for waited in 0.. {
        if returned.load(Ordering::SeqCst) == 2 {
            break;
        }
        assert!(waited < 3000, "the element holds the application's memory");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
