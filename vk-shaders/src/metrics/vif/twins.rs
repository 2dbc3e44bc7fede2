//! The kernel for matrix units against the portable one: every sum of every scale must be the same.

use std::sync::Arc;

use fastrand::Rng;
use needs::needs;
use vmafcompare_core::PerSide;
use vmafcompare_core::format::{Chroma, FrameFormat};
use vmafcompare_core::metrics::sums::wide_sum;
use vmafcompare_core::metrics::vif::{DENOMINATOR, FLAT_PIXELS, FLAT_VARIANCE};
use vmafcompare_core::metrics::{Feature, Metric, Plan};

use super::plan_with;
use crate::error::Result;
use crate::gpu::{Buffer, Device, DeviceChoice, MatrixExtension, Placement, Spirv, spirv};
use crate::metrics::{Planner, Schedule, patches};

/// Runs the passes on one pair and returns its sums.
fn run(
    device: &Arc<Device>,
    plan: &Plan,
    schedule: Schedule,
    pictures: &PerSide<Vec<u8>>,
) -> Result<Vec<u64>> {
    let buffer = |bytes: usize| Buffer::new(device, bytes as u64, Placement::Device);
    let reference = buffer(pictures.reference.len())?;
    let distorted = buffer(pictures.distorted.len())?;
    let scratch = buffer(schedule.scratch_per_pair as usize)?;
    let sums = buffer(plan.sums_per_job * 8)?;
    // These are the start of `Job` in glsl/job.glsl, with room for the rest.
    let addresses = [
        reference.address,
        distorted.address,
        0,
        0,
        scratch.address,
        sums.address,
    ];
    let job = buffer(256)?;
    let inputs = (
        [reference, distorted, job, scratch],
        pictures.clone(),
        addresses,
        schedule,
    );
    let results = device.run_and_read(sums, inputs, |commands, sums, inputs| {
        let ([reference, distorted, job, _], pictures, addresses, schedule) = inputs;
        commands.write(reference, &pictures.reference);
        commands.write(distorted, &pictures.distorted);
        commands.write(job, bytemuck::bytes_of(addresses));
        for (buffer, table) in &schedule.constants {
            commands.write(buffer, table);
        }
        commands.zero(sums, sums.size);
        for pass in &schedule.passes {
            commands.barrier();
            commands.dispatch(
                &pass.kernel,
                &[&job.address.to_ne_bytes(), &pass.parameters],
                [pass.groups[0], pass.groups[1], 1],
            );
        }
    })?;
    Ok(bytemuck::cast_slice(results.bytes()).to_vec())
}

fn compare(
    device: &Arc<Device>,
    twin: Spirv,
    [width, height, depth]: [u32; 3],
    limits: &[f64],
) -> Result<()> {
    let format = FrameFormat {
        width,
        height,
        depth,
        chroma: Chroma::None,
    };
    let pictures = patches(format.luma(), depth, &mut Rng::with_seed(width.into()));
    let mut features = Vec::new();
    for limit in limits {
        let mut feature = Feature::new("vif").unwrap();
        feature
            .set("vif_enhn_gain_limit", &limit.to_string())
            .unwrap();
        features.push(feature);
    }
    let plan = Plan::new(format, &features).unwrap();
    let Metric::Vif(vif) = &plan.metrics[0].metric else {
        unreachable!("the plan has only VIF")
    };
    let [group] = &vif.groups[..] else {
        unreachable!("the limits fit one group")
    };
    let sums_with = |matrices| -> Result<Vec<_>> {
        let mut planner = Planner::new(device, &plan);
        planner.tuning.matrices = matrices;
        plan_with(&mut planner, vif, twin)?;
        let sums = run(device, &plan, planner.finish()?, &pictures)?;
        // How a wide sum is split in two depends on the tiling.
        let totals = |sums: &[u64]| {
            (
                sums[FLAT_PIXELS],
                wide_sum(&sums[FLAT_VARIANCE..]),
                sums[DENOMINATOR..].to_vec(),
            )
        };
        Ok(group
            .scales
            .iter()
            .map(|scale| totals(scale.of(&sums)))
            .collect())
    };
    let expected = sums_with(None)?;
    assert!(!expected[0].2.contains(&0), "{format} has information");
    assert_eq!(sums_with(Some(MatrixExtension::Nv))?, expected, "{format}");
    Ok(())
}

#[test]
fn emulated_matrix_units_give_the_same_sums() -> Result<()> {
    let device = Device::open(&DeviceChoice::Best)?;
    for format in [[16, 16, 8], [339, 71, 8], [176, 48, 8], [339, 37, 10]] {
        compare(
            &device,
            spirv!("metrics/vif/matrix_emulated"),
            format,
            &[100.0],
        )?;
    }
    Ok(())
}

#[needs("matrix-units")]
#[test]
fn matrix_units_give_the_same_sums() -> Result<()> {
    let devices = Device::open(&DeviceChoice::Best)?.for_each_matrix_extension()?;
    assert!(!devices.is_empty(), "the device has no matrix units");
    for device in devices {
        let extension = device
            .tuning()
            .matrices
            .expect("the product is arranged as expected");
        eprintln!("by {extension:?}");
        compare_at_every_size(&device)?;
    }
    Ok(())
}

fn compare_at_every_size(device: &Arc<Device>) -> Result<()> {
    for [width, height] in [[16, 16], [17, 33], [203, 71], [1001, 563], [1920, 1080]] {
        for (depth, limits) in [
            (8, &[100.0][..]),
            (8, &[100.0, 1.0]),
            (10, &[100.0]),
            (12, &[1.2]),
            (16, &[100.0]),
        ] {
            compare(
                device,
                spirv!("metrics/vif/matrix"),
                [width, height, depth],
                limits,
            )?;
        }
    }
    Ok(())
}
