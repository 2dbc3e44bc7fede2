//! Frames that the caller has paired.

use gst_video::VideoFormat;
use vmafcompare::{
    Error, ErrorKind, Frame, PixelFormat, Scorer, ScorerBuilder, ScoringSize, Track,
};
use vmafcompare_tests::picture::{Clip, Geometry};
use vmafcompare_tests::{content, oracle, parity};

use crate::{Raw, SMALL, by_key};

fn psnr() -> ScorerBuilder {
    Scorer::builder().model("none").feature("psnr")
}

fn push_all(scorer: &mut Scorer, clip: &Clip) -> Result<(), Error> {
    for (reference, distorted) in Raw::all(&clip.reference)
        .iter()
        .zip(Raw::all(&clip.distorted))
    {
        scorer.push(&reference.frame(), &distorted.frame())?;
    }
    Ok(())
}

#[test]
fn its_scores_are_libvmafs() -> Result<(), Error> {
    let clip = content::moving(SMALL, 12, 1);
    let mut scorer = Scorer::builder().feature("psnr").build()?;
    push_all(&mut scorer, &clip)?;
    let mut frames = Vec::from_iter(scorer.ready());
    let results = scorer.finish()?;
    frames.extend(results.frames);

    let theirs = oracle::score(&clip, "version=vmaf_v0.6.1", "psnr");
    parity::assert_matches(&by_key(&frames), &theirs.frames, "the scorer");
    let mean = theirs.frames.iter().map(|frame| frame["vmaf"]).sum::<f64>() / 12.0;
    assert!((results.summary.mean("vmaf").unwrap() - mean).abs() < 1e-9);
    assert_eq!(results.summary.frames, 12);
    Ok(())
}

#[test]
fn a_range_of_pairs_has_the_whole_runs_scores() -> Result<(), Error> {
    let clip = content::moving(SMALL, 12, 2);
    let run = |builder: ScorerBuilder| {
        let mut scorer = builder.feature("motion").build()?;
        push_all(&mut scorer, &clip)?;
        Ok::<_, Error>(by_key(&scorer.finish()?.frames))
    };
    assert_eq!(
        run(psnr().configure(|config| config.pairs(5..=7)))?,
        run(psnr())?[5..=7]
    );
    Ok(())
}

#[test]
fn catching_up_gives_all_that_needs_no_further_frame() -> Result<(), Error> {
    let clip = content::moving(SMALL, 5, 2);
    for (builder, due) in [(psnr(), 5), (psnr().feature("motion"), 4)] {
        let mut scorer = builder.build()?;
        push_all(&mut scorer, &clip)?;
        scorer.catch_up()?;
        assert_eq!(scorer.ready().count(), due);
    }
    Ok(())
}

#[test]
fn a_metric_that_needs_the_frame_rate_is_told_it_or_fails() {
    let clip = content::moving(Geometry::new(64, 48, VideoFormat::I420), 3, 2);
    let run = |feature: &str, rate: Option<f64>| {
        let builder = Scorer::builder().model("none").feature(feature);
        let mut scorer = builder
            .configure(|config| {
                rate.into_iter()
                    .fold(config, |config, rate| config.frame_rate(rate))
            })
            .build()?;
        push_all(&mut scorer, &clip)?;
        Ok::<_, Error>(by_key(&scorer.finish()?.frames))
    };
    assert!(
        run("xpsnr", None)
            .unwrap_err()
            .to_string()
            .contains("xpsnr=fps=")
    );
    assert!(
        run("cvvdp", Some(1000.0))
            .unwrap_err()
            .to_string()
            .contains("at most 240")
    );
    let fast = run("xpsnr", Some(60.0)).unwrap();
    assert_eq!(run("xpsnr=fps=60", Some(25.0)).unwrap(), fast);
    assert_ne!(run("xpsnr", Some(25.0)).unwrap(), fast);
}

#[test]
fn a_bad_frame_is_named_and_the_earlier_scores_are_kept() -> Result<(), Error> {
    let clip = content::moving(SMALL, 3, 3);
    let mut scorer = psnr().build()?;
    push_all(&mut scorer, &clip)?;
    let good = &Raw::all(&clip.reference)[0];
    let short = Frame::from_packed(PixelFormat::I420, 96, 64, &good.bytes[1..]);

    let error = scorer.push(&good.frame(), &short).unwrap_err();
    assert!(matches!(
        error,
        Error::Input {
            track: Track::Distorted(0),
            ..
        }
    ));
    assert!(
        error.to_string().starts_with("the distorted stream: "),
        "{error}"
    );
    assert_eq!(
        scorer
            .push(&good.frame(), &good.frame())
            .unwrap_err()
            .kind(),
        ErrorKind::Format
    );
    assert!(scorer.finish().is_err());
    assert_eq!(scorer.ready().count(), 3);
    Ok(())
}

#[test]
fn mistakes_have_variants_of_their_own() -> Result<(), Error> {
    assert!(matches!(
        Scorer::builder().model("vmaf_v9").build(),
        Err(Error::Model(_))
    ));
    let empty = psnr().configure(|config| config.size(ScoringSize::Fixed(0, 64)));
    assert!(matches!(empty.build(), Err(Error::InvalidSize(_))));
    assert!(matches!(
        psnr().build()?.finish(),
        Err(Error::NothingScored { .. })
    ));

    let mut clip = content::moving(SMALL, 1, 4);
    let mut scorer = psnr().build()?;
    push_all(&mut scorer, &clip)?;
    scorer.finish()?;
    assert!(matches!(
        push_all(&mut scorer, &clip),
        Err(Error::AlreadyFinished)
    ));

    clip.distorted = content::moving(Geometry::new(64, 64, VideoFormat::I420), 1, 4).distorted;
    let mut scorer = psnr().build()?;
    let error = push_all(&mut scorer, &clip)
        .and_then(|()| scorer.finish())
        .unwrap_err();
    assert!(matches!(
        error,
        Error::AspectsDiffer {
            stretched: ScoringSize::Fixed(96, 64),
            ..
        }
    ));
    Ok(())
}
