//! `batch`, and the gate on a baseline.

use std::fs;

use serde_json::Value;

use crate::{Desk, PSNR};

/// The name and the result of each row.
fn results(table: &Value) -> Vec<String> {
    let rows = table["encodes"].as_array().unwrap().iter();
    rows.map(|row| format!("{} {}", row["name"], row["result"]).replace('"', ""))
        .collect()
}

#[test]
fn a_spreadsheets_list_is_scored_past_its_bad_rows() {
    let desk = Desk::small(3);
    fs::create_dir(desk.path("lists")).unwrap();
    let list = "\u{feff}Name;REFERENCE;Distorted\r\nfirst;../ref.y4m;../dis.y4m\r\n;;\r\n;../gone.y4m;../ref.y4m\r\nlast;../ref.y4m;../ref.y4m\r\n";
    desk.write("lists/pairs.csv", list);
    let ran = desk.run(&format!(
        "batch lists/pairs.csv {PSNR} -o {{name}}.json --table all.json --fail-below psnr_y=59"
    ));
    assert!(
        ran.code == Some(1) && ran.stderr.contains("gone.y4m"),
        "{}",
        ran.stderr
    );
    let table = desk.json("all.json");
    assert_eq!(
        results(&table),
        ["first failed", "ref-2 error", "last passed"]
    );
    let alone = desk.log(&format!("ref.y4m dis.y4m {PSNR}"));
    assert_eq!(desk.json("first.json")["frames"], alone["frames"]);
    assert_eq!(
        table["encodes"][0]["scores"]["psnr_y"],
        alone["pooled_metrics"]["psnr_y"]["mean"]
    );
    desk.run("batch lists/pairs.csv -o lists/pairs.csv")
        .fails(1, &["would overwrite"]);
    desk.run("batch ref.y4m").fails(1, &["ref.y4m"]);
}

#[test]
fn an_interrupted_batch_goes_on_with_what_is_left_or_has_changed() {
    let desk = Desk::small(3);
    desk.write(
        "pairs.csv",
        "ref,dist\nref.y4m,a.y4m\nref.y4m,b.y4m\nref.y4m,slow.y4m\nref.y4m,c.y4m\n",
    );
    let batch = format!(
        "XDG_CACHE_HOME=$PWD/cache $VMAFCOMPARE batch pairs.csv {PSNR} --backend cpu --jobs 1 -o {{name}}.json --table all.json"
    );
    // The pipe opens once the pairs before it are done, and stays open until after the signal.
    let interrupt = format!(
        "for name in a b c; do cp dis.y4m $name.y4m; done; mkfifo slow.y4m
        {batch} & exec 3>slow.y4m; cat dis.y4m >&3; kill -TERM $!; wait $!"
    );
    assert_eq!(desk.shell(&interrupt).code, Some(143));
    assert_eq!(
        results(&desk.json("all.json")),
        ["a scored", "b scored", "slow error", "c error"]
    );

    desk.write("a.json", "kept");
    let resumed = desk
        .shell(&format!(
            "rm slow.y4m; cp dis.y4m slow.y4m; cp ref.y4m b.y4m; {batch}"
        ))
        .ok();
    assert!(
        resumed.stderr.contains("has scored 1 of 4"),
        "{}",
        resumed.stderr
    );
    let table = desk.json("all.json");
    assert_eq!(
        results(&table),
        ["a scored", "b scored", "slow scored", "c scored"]
    );
    let score = |row: usize| &table["encodes"][row]["scores"]["psnr_y"];
    assert_eq!(
        (score(0), score(1), &*desk.text("a.json")),
        (score(3), &60.0.into(), "kept")
    );
    desk.shell(&batch).ok();
    assert_ne!(desk.text("a.json"), "kept");
}

#[test]
fn a_drop_from_the_baseline_is_a_miss_in_either_direction() {
    let desk = Desk::small(4);
    let run = |encode: &str, flags: &str| {
        desk.run(&format!("ref.y4m {encode} {PSNR}=enable_mse=true {flags}"))
    };
    run("ref.y4m", "-o good.json").ok();
    run("dis.y4m", "-o poor.json").ok();
    let drop = 60.0
        - desk.json("poor.json")["pooled_metrics"]["psnr_y"]["mean"]
            .as_f64()
            .unwrap();
    let gated = |baseline: &str, drop: &str| {
        run(
            "dis.y4m",
            &format!("--baseline {baseline} --max-drop {drop} --junit j.xml"),
        )
    };
    gated("good.json", &(drop + 0.01).to_string()).ok();
    assert!(desk.text("j.xml").contains("failures=\"0\""));
    gated("good.json", &(drop - 0.01).to_string())
        .fails(3, &["psnr_y is", "the baseline has 60.000"]);
    assert!(desk.text("j.xml").contains("<failure message=\"psnr_y is"));
    gated("good.json", "mse_y-max=1").fails(3, &["mse_y-max is", "above 1"]);
    gated("poor.json", "0,mse_y=0,psnr_y-p5=0").ok();
    gated("good.json", "frames=1").fails(1, &["good.json", "cannot drop"]);
    gated("good.json", "vmaf=1").fails(1, &["good.json", "no \"vmaf\""]);
    gated("ref.y4m", "1").fails(1, &["the baseline ref.y4m"]);
    run("dis.y4m", "--baseline poor.json --max-drop 1 -o poor.json").fails(1, &["would overwrite"]);
    let other = run("dis.y4m", "--baseline poor.json --max-drop 9 --subsample 2")
        .ok()
        .stderr;
    assert!(
        other.contains("another --subsample") && other.contains("has 4 frames"),
        "{other}"
    );
}

#[test]
fn two_folders_pair_by_name_and_a_missing_encode_fails() {
    let desk = Desk::small(2);
    let copies = "mkdir refs new; cp ref.y4m refs/one.y4m; cp ref.y4m refs/two.y4m; cp dis.y4m new/one_v2.y4m; touch new/notes.txt";
    desk.shell(copies).ok();
    desk.run(&format!("batch refs new {PSNR} -o all.json"))
        .fails(1, &["two: no encode has its name"]);
    assert_eq!(
        results(&desk.json("all.json")),
        ["one_v2 scored", "two error"]
    );
}
