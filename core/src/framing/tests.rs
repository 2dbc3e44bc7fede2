use fastrand::Rng;

use super::*;

const BLACK: f64 = 16.0;

/// The brightness along one axis of a scene, from 0 to 1.
fn scene(seed: u64) -> impl Fn(f64) -> f64 {
    let mut random = Rng::with_seed(seed);
    let waves: Vec<_> = (1..40)
        .map(|number| (f64::from(number), random.f64() * 6.3))
        .collect();
    move |at| {
        let heights = waves
            .iter()
            .map(|(number, phase)| (number * at * 6.3 + phase).sin() / number);
        120.0 + 25.0 * heights.sum::<f64>()
    }
}

/// Along one axis: black lines, lines that show a part of the scene, and black lines again.
type Layout = (usize, usize, Range<f64>, usize);

fn full(lines: usize) -> Layout {
    (0, lines, 0.0..1.0, 0)
}

fn profiles(axes: [Layout; 2], noise: f64) -> ProjectionProfiles {
    let mut random = Rng::with_seed(3);
    let mut seeds = 0..;
    ProjectionProfiles(axes.map(|(before, lines, part, after)| {
        let scene = scene(seeds.next().unwrap());
        let position =
            |line| part.start + (line as f64 + 0.5) / lines as f64 * (part.end - part.start);
        let shown = (0..lines).map(|line| scene(position(line)));
        let means = vec![BLACK; before]
            .into_iter()
            .chain(shown)
            .chain(vec![BLACK; after]);
        means
            .map(|mean| mean + noise * (random.f64() - 0.5))
            .collect()
    }))
}

fn framing_of(profiles: PerSide<&ProjectionProfiles>, may_crop: [bool; 2]) -> Framing {
    let shapes = profiles.map(|of| Shape {
        size: [0, 1].map(|axis| of.0[axis].len() as u32),
        pixel_aspect: 1.0,
    });
    let may_crop = PerSide::from_fn(|side| may_crop[side as usize]);
    let mut framing = Framing::new(shapes, may_crop);
    framing.examine(profiles);
    framing
}

fn windows(framing: &Framing) -> [String; 2] {
    Side::BOTH.map(|side| {
        framing
            .window(side)
            .map_or(String::new(), |of| of.to_string())
    })
}

#[track_caller]
fn assert_settles(reference: [Layout; 2], distorted: [Layout; 2], expected: [&str; 2]) {
    let profiles = PerSide {
        reference: profiles(reference, 0.0),
        distorted: profiles(distorted, 1.0),
    };
    let framing = framing_of(profiles.as_ref(), [true; 2]);
    assert_eq!(windows(&framing), expected);
    assert!(framing.is_settled());
}

#[test]
fn a_few_lines_are_padding_or_a_trim_at_either_end() {
    let hd = || [full(1920), full(1080)];
    assert_settles(
        hd(),
        [full(1920), (0, 1080, 0.0..1.0, 2)],
        ["", "1920x1080+0+0"],
    );
    assert_settles(
        hd(),
        [(2, 1920, 0.0..1.0, 2), (4, 1080, 0.0..1.0, 4)],
        ["", "1920x1080+2+4"],
    );
    let trimmed = (0, 1076, 3.0 / 1080.0..1079.0 / 1080.0, 0);
    assert_settles(hd(), [full(1920), trimmed], ["1920x1076+0+3", ""]);
}

#[test]
fn a_scaling_is_left_alone_however_slight() {
    for size in [
        [1920, 1088],
        [1904, 1072],
        [1280, 720],
        [854, 480],
        [1920, 1080],
    ] {
        assert_settles([full(1920), full(1080)], size.map(full), ["", ""]);
    }
}

#[test]
fn bars_come_off_the_side_that_alone_has_them_at_any_scale() {
    let boxed = || [full(1920), (140, 800, 0.0..1.0, 140)];
    assert_settles(boxed(), [full(1920), full(800)], ["1920x800+0+140", ""]);
    assert_settles(boxed(), [full(1280), full(534)], ["1920x800+0+140", ""]);
    assert_settles(boxed(), [full(1280), full(720)], ["1920x800+0+140", ""]);
    let smaller = || [full(1280), (92, 534, 0.0..1.0, 94)];
    assert_settles([full(1920), full(800)], smaller(), ["", "1280x534+0+92"]);
    assert_settles(boxed(), smaller(), ["", ""]);
}

#[test]
fn a_side_that_may_not_be_cropped_is_not() {
    let profiles = PerSide {
        reference: profiles([full(320), (22, 136, 0.0..1.0, 22)], 0.0),
        distorted: profiles([full(320), full(136)], 1.0),
    };
    assert_eq!(
        windows(&framing_of(profiles.as_ref(), [false, true])),
        ["", ""]
    );
}

#[test]
fn black_pictures_leave_a_guess() {
    let black = |width, height| ProjectionProfiles([vec![BLACK; width], vec![BLACK; height]]);
    for (distorted, expected) in [
        (black(320, 182), ["", "320x180+0+0"]),
        (black(320, 136), ["320x136+0+22", ""]),
        (black(160, 68), ["320x136+0+22", ""]),
        (black(160, 90), ["", ""]),
    ] {
        let reference = black(320, 180);
        let profiles = PerSide {
            reference,
            distorted,
        };
        let framing = framing_of(profiles.as_ref(), [true; 2]);
        assert_eq!(windows(&framing), expected);
        assert!(!framing.is_settled());
    }
}
