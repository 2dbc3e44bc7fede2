//! The device is lost while it reads a producer's pool.

use std::time::Instant;

use vmafcompare_tests::parity::assert_matches;
use vmafcompare_tests::picture::Clip;
use vmafcompare_tests::pipeline::{FRAME, Feed, Outcome, Pipeline};
use vmafcompare_tests::{content, oracle};

use super::super::driver::{Death, Driver, HANG};
use super::super::rig::{SIDES, passed, pipeline, read_log};
use super::{GEOMETRY, Kind, TIMEOUT, are_back, draw, sound_scores, wait_for};

/// It does not divide [`LOOP`], so a buffer's picture changes each time round.
const POOL: usize = 3;
const LOOP: usize = 8;

/// Two producers that draw a short clip over and over, each in a pool that never grows.
pub struct Show {
    pipeline: Pipeline,
    pools: [Feed; 2],
    clip: Clip,
    sent: u64,
}

impl Show {
    pub fn new(kind: &Kind, live: bool, settings: &str) -> Self {
        let clip = content::moving(GEOMETRY, LOOP, 32);
        let pools = clip.sides().map(|pictures| (kind.make)(&pictures[..POOL]));
        let pipeline = pipeline(
            [live; 2],
            &kind.settings_with(&format!("max-delay=60000000000 {settings}")),
        );
        pipeline.play();
        Self {
            pipeline,
            pools,
            clip,
            sent: 0,
        }
    }

    /// Once the next buffer of that side's pool has come back.
    pub fn send_on(&mut self, side: usize) {
        let pool = &mut self.pools[side];
        let slot = self.sent as usize % POOL;
        wait_for(&mut self.pipeline, "a buffer to come back", |_| {
            are_back(&pool.buffers[slot..=slot])
        });
        if self.pipeline.outcome.error.is_none() {
            draw(
                &mut pool.buffers[slot],
                &self.clip.sides()[side][self.sent as usize % LOOP],
            );
            pool.buffers[slot]
                .get_mut()
                .unwrap()
                .set_pts(FRAME * self.sent);
            self.pipeline.send(SIDES[side], &pool.clone().only([slot]));
        }
    }

    /// Or until an error. Each frame has to come out before the next goes in.
    #[track_caller]
    fn run_until(&mut self, what: &str, done: impl Fn(&Outcome) -> bool) {
        let deadline = Instant::now() + TIMEOUT;
        while !done(&self.pipeline.outcome) && self.pipeline.outcome.error.is_none() {
            assert!(
                Instant::now() < deadline,
                "waited in vain for {what}, after {:?}",
                self.pipeline.outcome.warnings
            );
            (0..2).for_each(|side| self.send_on(side));
            self.sent += 1;
            wait_for(&mut self.pipeline, "a frame to leave", |pipeline| {
                passed(pipeline) == self.sent
            });
            std::thread::sleep(FRAME.into());
        }
    }

    /// Until each buffer of the pools has been scored again.
    #[track_caller]
    pub fn score_every_buffer(&mut self) {
        let first = self.sent;
        self.run_until("scores", |outcome| {
            let indices = outcome.each("index");
            (0..POOL).all(|slot| {
                indices
                    .iter()
                    .any(|&index| index >= first && index as usize % POOL == slot)
            })
        });
        assert_eq!(self.pipeline.outcome.error, None);
    }

    pub fn wait_for_buffers(&mut self) {
        wait_for(&mut self.pipeline, "the buffers", |_| {
            self.pools.iter().all(|pool| are_back(&pool.buffers))
        });
    }

    pub fn wait_for_error(&mut self) {
        wait_for(&mut self.pipeline, "an error", |_| false);
    }

    /// Every score must be right. Also returns whether the producers have all their buffers back.
    #[track_caller]
    pub fn stop(self, what: &str) -> (Outcome, bool) {
        let outcome = self.pipeline.stop();
        let sound = sound_scores(&self.clip);
        let due = outcome
            .each("index")
            .into_iter()
            .map(|index| sound[index as usize % LOOP].clone());
        assert_matches(&outcome.scores(), &Vec::from_iter(due), what);
        (
            outcome,
            self.pools.iter().all(|pool| are_back(&pool.buffers)),
        )
    }
}

impl Kind {
    /// Drivers open files on first use that they never close.
    pub fn warm_up(&self) {
        let _turn = Driver::take();
        Show::new(self, false, "").score_every_buffer();
    }

    pub fn ends_a_run_of_files_at(&self, death @ (function, result, message): Death) {
        let driver = Driver::take();
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("log.json");
        let before = driver.census();
        let what = format!("{}, {result:?} from {function}", self.name);
        let mut show = Show::new(self, false, &format!("log-location={path:?}"));
        show.score_every_buffer();
        driver.inject(function, 0, 1, result);
        show.run_until("an error", |_| false);
        let (outcome, are_back) = show.stop(&what);
        let outcome = outcome.failed(&[message]);
        let log = read_log(&path);
        self.assert_in_place(&outcome, &what);
        assert_eq!(
            oracle::logged_scores(&log).len(),
            outcome.frames.len(),
            "{what}"
        );
        assert_eq!(
            (
                &log["vmafcompare"]["reason"],
                &log["vmafcompare"]["complete"]
            ),
            (&"error".into(), &false.into())
        );
        assert!(are_back, "{what}: a buffer was kept");
        if death != HANG {
            assert_eq!(driver.census(), before, "{what}");
        }
    }

    pub fn resumes_a_live_run_after(&self, deaths: &[Death]) {
        let driver = Driver::take();
        let before = driver.census();
        let mut devices = driver.alive("vkCreateDevice") + 1;
        let mut show = Show::new(self, true, "");
        let mut stale = Vec::new();
        show.score_every_buffer();
        for &death @ (function, result, message) in deaths {
            println!(
                "{}: {result:?} from {function} after {} frames",
                self.name, show.sent
            );
            let warnings = |outcome: &Outcome| {
                outcome
                    .warnings
                    .iter()
                    .filter(|text| text.contains(message))
                    .count()
            };
            let earlier = warnings(&show.pipeline.outcome);
            driver.inject(function, 0, 1, result);
            show.run_until("a warning", |outcome| warnings(outcome) > earlier);
            show.score_every_buffer();
            // One that has hung stays open.
            devices += i64::from(death == HANG);
            stale.push(driver.alive("vkCreateDevice") - devices);
        }
        SIDES.into_iter().for_each(|side| show.pipeline.end(side));
        wait_for(&mut show.pipeline, "the end", |_| false);
        let sent = show.sent;
        let (outcome, are_back) = show.stop(self.name);
        let outcome = outcome.ok();
        self.assert_in_place(&outcome, self.name);
        assert_eq!(outcome.count("frames") + outcome.count("skipped"), sent);
        assert!(are_back, "a buffer was kept");
        if !deaths.contains(&HANG) {
            assert_eq!(driver.census(), before, "{}", self.name);
        }
        assert!(
            stale.iter().all(|&count| count == 0),
            "old devices that were held after each loss: {stale:?}"
        );
    }
}
