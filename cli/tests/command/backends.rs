//! The choice of back end, and machines without Vulkan.

use needs::needs;

use crate::{Desk, PSNR, Ran, metrics};

/// Runs the command as on a machine with no Vulkan driver.
fn without_drivers(desk: &Desk, line: &str) -> Ran {
    let mut command = desk.command(line);
    command.env_remove("VMAFCOMPARE_BACKEND");
    for variable in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"] {
        command.env(variable, desk.path("no-such-driver.json"));
    }
    command.output().unwrap().into()
}

#[test]
fn without_a_vulkan_driver_the_cpu_scores() {
    let desk = Desk::small(3);
    let ran = without_drivers(&desk, "ref.y4m dis.y4m -o log.json").ok();
    assert!(ran.stdout.contains(" on CPU ("), "{}", ran.stdout);
    // A machine that has a GPU is told that this has no driver.
    assert!(
        ran.stderr
            .lines()
            .all(|line| line.contains("not the GPU at /dev/")),
        "{}",
        ran.stderr
    );
    let log = desk.json("log.json");
    assert_eq!(log["vmafcompare"]["backend"], "cpu");
    assert_eq!(metrics(&log), metrics(&desk.log("ref.y4m dis.y4m")));

    without_drivers(&desk, "ref.y4m dis.y4m --backend vulkan").fails(1, &["no Vulkan device"]);
    let listing = without_drivers(&desk, "devices").ok().stdout;
    assert!(
        listing.contains("Vulkan devices: none") && listing.contains(": CPU ("),
        "{listing}"
    );
}

#[test]
fn threads_and_cpumask_reach_the_cpu() {
    let desk = Desk::small(2);
    let device = |flags: &str| {
        let log = desk.log(&format!("ref.y4m dis.y4m {PSNR} --backend cpu {flags}"));
        log["vmafcompare"]["device"].as_str().unwrap().to_owned()
    };
    for mask in ["-1", "0xFF", "255"] {
        assert_eq!(
            device(&format!("--threads 3 --cpumask {mask}")),
            "CPU (no SIMD, 3 threads)"
        );
    }
    assert!(device("--threads 1").ends_with(", 1 thread)"));
    assert!(!device("-c 48").contains("AVX-512"));
    let ran = desk.run("ref.y4m dis.y4m --cpumask avx2");
    assert!(
        ran.code == Some(2) && ran.stderr.contains("whole number"),
        "{}",
        ran.stderr
    );
}

#[test]
fn the_default_threads_are_the_cores_that_the_process_may_use() {
    let script = format!(
        "core=$(taskset -cp $$ | grep -oE '[0-9]+$'); taskset -c $core $VMAFCOMPARE ref.y4m dis.y4m {PSNR} --backend cpu"
    );
    let ran = Desk::small(2).shell(&script).ok();
    assert!(ran.stdout.contains(", 1 thread)"), "{}", ran.stdout);
}

#[test]
fn raw_files_are_read_in_place() {
    let log = Desk::small(30).log(&format!(
        "ref.y4m dis.y4m {PSNR} --backend cpu --import zero-copy"
    ));
    assert_eq!(log["vmafcompare"]["host_copies"], 0);
}

#[needs("software-vulkan")]
#[test]
fn the_variable_yields_to_flags() {
    let desk = Desk::small(2);
    let run = |value: &str, flags: &str| {
        let mut command = desk.command(&format!("ref.y4m dis.y4m {PSNR} -o log.json {flags}"));
        Ran::from(command.env("VMAFCOMPARE_BACKEND", value).output().unwrap())
    };
    for (value, flags, backend) in [
        ("vulkan", "", "vulkan"),
        ("cpu", "", "cpu"),
        ("vulkan", "--backend cpu", "cpu"),
        ("cpu", "--device cpu", "vulkan"),
    ] {
        run(value, flags).ok();
        assert_eq!(
            desk.json("log.json")["vmafcompare"]["backend"],
            backend,
            "{value} {flags}"
        );
    }
    run("gpu", "").fails(1, &["VMAFCOMPARE_BACKEND", "gpu", "auto, vulkan or cpu"]);
}

#[needs::needs("software-vulkan", "vulkan-images")]
#[test]
fn the_check_holds_every_route_to_the_cpu() {
    let desk = Desk::new();
    let report = desk.run("devices --check").ok().stdout;
    for producer in ["to device 0", "vulkanupload"] {
        let row = report.lines().find(|row| row.contains(producer));
        assert!(row.is_some_and(|row| row.contains("| same")), "{report}");
    }
    without_drivers(&desk, "devices --check").fails(1, &["no Vulkan device to check"]);
    desk.run("devices --check missing.mp4 missing.mp4")
        .fails(1, &["missing.mp4"]);
}
