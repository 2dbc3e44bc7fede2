//! Choosing a hardware decoder, and doing without one that fails.

use crate::{Desk, LOSSY, PSNR, Ran, metrics};

#[test]
fn hardware_is_preferred_and_software_takes_over() {
    let desk = Desk::small(10);
    desk.encode("dis.y4m", &format!("{LOSSY} ! mp4mux"), "dis.mp4");
    desk.encode(
        "dis.y4m",
        &format!("videoconvert ! video/x-raw,format=Y444 ! {LOSSY} ! mp4mux"),
        "444.mp4",
    );
    desk.write("mock.c", include_str!("mock_decoder.c"));
    desk.shell(
        "mkdir plugins && cc -shared -fPIC mock.c -o plugins/libgstmock.so $(pkg-config --cflags --libs gstreamer-1.0)",
    )
    .ok();
    let run = |line: &str, decoder: &str| {
        let mut command = desk.command(line);
        command
            .env("GST_PLUGIN_PATH", desk.path("plugins"))
            .env("GST_REGISTRY", desk.path("registry.bin"));
        Ran::from(command.env("MOCK_DECODER", decoder).output().unwrap())
    };
    let line = format!("ref.y4m dis.mp4 {PSNR} -o log.json");
    let software = desk.log(&format!("ref.y4m dis.mp4 {PSNR}"));
    assert!(
        run("devices", "identity")
            .ok()
            .stdout
            .contains("mockh264dec")
    );

    // It gives itself away by its pictures.
    let marking = "avdec_h264 ! videobalance brightness=0.1";
    run(&line, marking).ok();
    assert_ne!(metrics(&desk.json("log.json")), metrics(&software));
    run(&format!("{line} --decoder software"), marking).ok();
    assert_eq!(metrics(&desk.json("log.json")), metrics(&software));

    let broken = "identity error-after=1 ! avdec_h264";
    run(&line, broken).fails(0, &["warning", "software decodes instead"]);
    assert_eq!(metrics(&desk.json("log.json")), metrics(&software));
    assert!(
        run(&format!("444.mp4 444.mp4 {PSNR}"), broken)
            .ok()
            .complaints()
            .is_empty()
    );

    run(&line, "avdec_h264 ! identity error-after=6")
        .fails(1, &["dis.mp4", "cannot be decoded", "--decoder software"]);
    let log = desk.json("log.json");
    assert_eq!(metrics(&log)[..5], metrics(&software)[..5]);
    assert_eq!(log["vmafcompare"]["complete"], false);
}
