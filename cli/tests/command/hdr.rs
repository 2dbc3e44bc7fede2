//! HDR video: the model that it gets, the flags that state its colour, and the report's pictures.

use gst_video::VideoFormat::I42010le;
use needs::needs;
use vmafcompare_tests::picture::Geometry;
use vmafcompare_tests::{content, hdr};

use crate::{Desk, metrics};

const HDR_MODEL: &str = "hdr_vmaf_v1.1.8_3d0h";

fn flags(transfer: &str) -> String {
    let of_side = |side| {
        format!(
            "--color_range_{side} limited --color_primaries_{side} bt2020 --color_trc_{side} {transfer} --color_matrix_{side} bt2020nc"
        )
    };
    format!("{} {}", of_side("ref"), of_side("dist"))
}

fn desk() -> Desk {
    Desk::with(&content::moving(Geometry::new(216, 160, I42010le), 2, 1))
}

fn install_model(desk: &Desk) {
    std::fs::create_dir_all(desk.path("data/vmaf/model")).unwrap();
    desk.write(
        format!("data/vmaf/model/{HDR_MODEL}.json"),
        hdr::model(None).to_string(),
    );
}

#[needs("ffmpeg")]
#[test]
fn two_hdr_files_get_the_hdr_model_or_hear_how_to_get_it() {
    let desk = desk();
    let tags = "-color_range tv -color_primaries bt2020 -color_trc smpte2084 -colorspace bt2020nc";
    desk.shell(&format!(
        "for name in ref dis; do ffmpeg -v error -i $name.y4m {tags} -c:v ffv1 $name.mkv; done"
    ))
    .ok();
    let without = desk.run("ref.mkv dis.mkv").ok();
    assert!(
        without.stderr.contains("models install --hdr"),
        "{}",
        without.stderr
    );
    desk.run(&format!("ref.mkv dis.mkv -m {HDR_MODEL}"))
        .fails(1, &["models install --hdr"]);

    install_model(&desk);
    let tagged = desk.log("ref.mkv dis.mkv");
    assert!(tagged["vmafcompare"].to_string().contains(HDR_MODEL));
    assert_eq!(
        metrics(&desk.log(&format!("-r ref.y4m -d dis.y4m {}", flags("smpte2084")))),
        metrics(&tagged)
    );
    assert_ne!(
        metrics(&desk.log(&format!("ref.mkv dis.mkv {}", flags("hlg")))),
        metrics(&tagged)
    );
    assert!(
        !desk.log("ref.y4m dis.mkv")["vmafcompare"]["model"]
            .to_string()
            .contains("hdr")
    );
}

#[test]
fn missing_colorimetry_is_named_and_models_for_other_pictures_do_not_mix() {
    let desk = desk();
    install_model(&desk);
    desk.run(&format!(
        "ref.y4m dis.y4m -m {HDR_MODEL} --color_trc_ref pq --color_matrix_ref ictcp"
    ))
    .fails(1, &["ref.y4m", "no range, no primaries"]);
    desk.run(&format!("ref.y4m dis.y4m -m {HDR_MODEL} -m vmaf_v0.6.1"))
        .fails(1, &[HDR_MODEL, "a run of its own"]);
}
