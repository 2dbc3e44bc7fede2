use serde_json::{Value, json};

use super::properties::{command_log, element_log, joined, merge_as_json};

#[test]
fn what_no_whole_run_writes_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let logs = joined(&[element_log(0, 1), element_log(2, 1)]);
    for (good, bad, cause) in [
        ("\"complete\":true", "\"complete\":false", "incomplete"),
        ("adm2", "vmaf", "two scores are called \"vmaf\""),
        ("adm2", "adm\\u0000", "no score can be called"),
        ("adm2", "", "no score can be called"),
        ("adm2", "frames", "\"frames\" clashes"),
        ("apsnr_y-noise", "noise", "wrong place"),
        ("400000000.0", "1e308", "too large"),
        (
            "\"frameNum\":3",
            "\"frameNum\":18446744073709551615",
            "no frame",
        ),
    ] {
        let refusal = format!(
            "{:#}",
            merge_as_json(folder.path(), &logs.replace(good, bad)).unwrap_err()
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_first_chunk_that_states_little_does_not_hide_how_the_others_differ() {
    let folder = tempfile::tempdir().unwrap();
    let chunk = |first, scaler, bytes| command_log(first, json!({"scaler": scaler}), bytes);
    let unsampled = |first| command_log(first, json!({"subsample": "0"}), None);
    let mut without_apsnr = element_log(0, 1);
    without_apsnr["aggregate_metrics"] = json!({});
    for (logs, cause) in [
        (
            &[
                element_log(0, 1),
                chunk(2, "bicubic", None),
                chunk(4, "lanczos", None),
            ][..],
            "--scaler",
        ),
        (
            &[
                chunk(0, "", None),
                chunk(2, "", Some(1)),
                chunk(4, "", Some(2)),
            ],
            "different videos",
        ),
        (&[without_apsnr, element_log(2, 1)], "different scores"),
        (&[unsampled(0), unsampled(1)], "overlap"),
    ] {
        let refusal = format!(
            "{:#}",
            merge_as_json(folder.path(), &joined(logs)).unwrap_err()
        );
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn the_order_of_keys_is_free() {
    let folder = tempfile::tempdir().unwrap();
    let logs = joined(&[element_log(0, 1), element_log(2, 1)]);
    let reordered = logs.replace(
        r#""psnr_y":null,"vmaf":88.5"#,
        r#""vmaf":88.5,"psnr_y":null"#,
    );
    assert_ne!(reordered, logs);
    assert_eq!(
        merge_as_json(folder.path(), &reordered).unwrap(),
        merge_as_json(folder.path(), &logs).unwrap()
    );
}

#[test]
fn the_elements_subsampled_logs_merge_in_stages() {
    let folder = tempfile::tempdir().unwrap();
    let merge = |logs: &[Value]| merge_as_json(folder.path(), &joined(logs)).unwrap();
    let [first, second, third] = [0, 6, 12].map(|first| element_log(first, 3));
    assert_eq!(
        merge(&[merge(&[first.clone(), second.clone()]), third.clone()]),
        merge(&[first, second, third])
    );
}
