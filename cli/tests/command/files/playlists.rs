//! A video that is several files.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use needs::needs;

use super::{POOR, case};
use crate::{Desk, metrics};

fn packaged() -> Desk {
    let desk = Desk::generated();
    for (folder, options) in [
        ("hls", "-hls_time 0.32 -hls_playlist_type vod hls/v.m3u8"),
        (
            "cmaf",
            "-hls_time 0.32 -hls_playlist_type vod -hls_segment_type fmp4 cmaf/v.m3u8",
        ),
        ("dash", "-seg_duration 0.32 dash/v.mpd"),
    ] {
        fs::create_dir(desk.path(folder)).unwrap();
        desk.ffmpeg(&format!("-i ref.mp4 {POOR} -g 8 -sc_threshold 0 {options}"));
    }
    desk
}

#[needs("ffmpeg")]
#[test]
fn local_playlists_are_read_whole() {
    let desk = packaged();
    desk.check(case("ref.mp4", "hls/v.m3u8"));
    desk.check(case("ref.mp4", "cmaf/v.m3u8"));
    // The `ffmpeg` command finds the segments only by an absolute path.
    desk.check(case("ref.mp4", desk.path("dash/v.mpd").to_str().unwrap()));
    desk.write("hls/k.key", [7; 16]);
    desk.write("keys", "k.key\nhls/k.key\n");
    desk.ffmpeg(
        "-i hls/v.m3u8 -c copy -hls_list_size 0 -hls_key_info_file keys hls/encrypted.m3u8",
    );
    // A recorder that was stopped leaves no end mark.
    let unfinished = desk
        .text("hls/v.m3u8")
        .replace("#EXT-X-ENDLIST", "")
        .replace("#EXT-X-PLAYLIST-TYPE:VOD", "");
    desk.write("hls/unfinished.m3u8", unfinished);
    desk.write(
        "hls/windows.m3u8",
        desk.text("hls/v.m3u8").replace('\n', "\r\n"),
    );
    desk.write(
        "master.m3u8",
        "#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=90000\nhls/v.m3u8\n",
    );
    let whole = desk.log("ref.mp4 hls/v.m3u8");
    for name in [
        "hls/unfinished.m3u8",
        "hls/windows.m3u8",
        "hls/encrypted.m3u8",
        "master.m3u8",
        "dash/v.mpd",
    ] {
        assert_eq!(
            metrics(&desk.log(&format!("ref.mp4 {name}"))),
            metrics(&whole),
            "{name}"
        );
    }
}

#[needs("ffmpeg")]
#[test]
fn a_missing_segment_is_damage() {
    let desk = packaged();
    for (segment, name) in [
        ("hls/v1.ts", "hls/v.m3u8"),
        ("cmaf/v2.m4s", "cmaf/v.m3u8"),
        ("dash/chunk-stream0-00002.m4s", "dash/v.mpd"),
    ] {
        fs::remove_file(desk.path(segment)).unwrap();
        desk.run(&format!("ref.mp4 {name} -o log.json"))
            .fails(1, &[name, "damaged near", "Failed to open"]);
        assert_eq!(desk.json("log.json")["vmafcompare"]["complete"], false);
    }
}

#[needs("ffmpeg")]
#[test]
fn a_playlist_opens_only_local_files() {
    let desk = packaged();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let url = format!("http://{}/", server.local_addr().unwrap());
    let hls = desk.text("hls/v.m3u8");
    let key = format!("#EXT-X-KEY:METHOD=AES-128,URI=\"{url}key\"\n#EXTINF");
    let dash = desk.text("dash/v.mpd");
    for (name, text) in [
        (
            "hls/first.m3u8",
            hls.replace("v0.ts", &format!("{url}v0.ts")),
        ),
        (
            "hls/later.m3u8",
            hls.replace("v2.ts", &format!("{url}v2.ts")),
        ),
        ("hls/key.m3u8", hls.replacen("#EXTINF", &key, 1)),
        (
            "hls/master.m3u8",
            format!("#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=9\n{url}v.m3u8\n"),
        ),
        (
            "dash/remote.mpd",
            dash.replace("media=\"", &format!("media=\"{url}")),
        ),
        (
            "dash/base.mpd",
            dash.replacen("<Period", &format!("<BaseURL>{url}</BaseURL><Period"), 1),
        ),
        (
            "list.ffconcat",
            format!("ffconcat version 1.0\nfile {url}a.mp4\n"),
        ),
    ] {
        desk.write(name, text);
        desk.run(&format!("ref.mp4 {name}")).fails(1, &[name]);
        desk.shell(&format!("cat {name} | $VMAFCOMPARE ref.mp4 -"))
            .fails(1, &["standard input"]);
    }
    desk.run(&format!("ref.mp4 {url}%d.png"))
        .fails(1, &["No such file"]);
    assert_eq!(server.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[needs("ffmpeg")]
#[test]
fn images_make_a_video() {
    let desk = Desk::generated().with_rgb();
    fs::create_dir(desk.path("seq")).unwrap();
    desk.ffmpeg("-i rgb.mov seq/%04d.png -start_number 86400 seq/shot.%07d.tif");
    desk.ffmpeg("-r 30 -i rgb-enc.mp4 -c:v ffv1 thirty.mkv");
    let expected = desk.log("rgb.mov rgb-enc.mp4");
    for line in [
        "seq/%04d.png rgb-enc.mp4",
        "seq/*.png rgb-enc.mp4",
        "seq/shot.%07d.tif thirty.mkv",
        "seq/%04d.png thirty.mkv --fps 30",
    ] {
        assert_eq!(metrics(&desk.log(line)), metrics(&expected), "{line}");
    }
    desk.run("seq/%05d.png rgb-enc.mp4")
        .fails(1, &["seq/%05d.png", "no images"]);
    // A file's own name is no pattern.
    desk.write("seq/%04d.png", desk.bytes("a.png"));
    assert_eq!(
        metrics(&desk.log("seq/%04d.png a.jpg")),
        metrics(&desk.log("a.png a.jpg"))
    );
}
