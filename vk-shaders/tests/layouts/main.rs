//! Holds every `repr(C)` struct that kernels read to the layout that they declare for it. It needs no device.
//!
//! Names, offsets and scalar types must agree. A new kernel, table or struct fails until `mirrors.rs` lists it.

mod field;
mod mirrors;
mod rust;
mod shader;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use field::{compare, end};
use mirrors::Mirror;
use rayon::prelude::*;
use rust::{Layouts, Sources};
use shader::Interface;

/// Every kernel, with its name in `spirv!`.
static KERNELS: LazyLock<Vec<(String, Interface)>> = LazyLock::new(|| {
    let reflect = |file: PathBuf| {
        let name = file.with_extension("").display().to_string();
        (name, Interface::of(&Path::new("src").join(file)))
    };
    files(Path::new("src"), "comp")
        .into_par_iter()
        .map(reflect)
        .collect()
});

/// The files with this extension, at any depth, as paths within `folder`.
fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let name = PathBuf::from(entry.unwrap().file_name());
        let path = folder.join(&name);
        if path.is_dir() {
            found.extend(files(&path, extension).iter().map(|file| name.join(file)));
        } else if name.extension().is_some_and(|own| own == extension) {
            found.push(name);
        }
    }
    found.sort();
    found
}

/// Reads both crates, passing each file's code through `edit`.
fn sources(edit: impl Fn(&Path, String) -> String) -> Sources {
    let mut sources = Sources::default();
    for root in ["../core/src", "src"].map(Path::new) {
        for file in files(root, "rs") {
            let path = root.join(&file);
            // The structs in there mirror C headers, and `c_layout` checks them.
            if !path.starts_with("src/import") && !path.ends_with("gpu/sync_file.rs") {
                sources.add(&file, &edit(&path, fs::read_to_string(&path).unwrap()));
            }
        }
    }
    sources
}

fn problems(
    sources: &Sources,
    push_constants: impl Fn(&str) -> Option<Mirror>,
    table: impl Fn(&str) -> Option<Mirror>,
) -> Vec<String> {
    let mut layouts = Layouts::new(sources);
    let mut check = |mirror: Option<Mirror>, declared, stride: Option<u32>| {
        let mirror = mirror.ok_or("mirrors.rs does not list it")?;
        let fields = layouts.of(mirror.file, mirror.parts);
        compare(&fields, declared, mirror.renamings)?;
        match stride {
            Some(stride) if stride != end(&fields) => Err(format!(
                "Rust has {} bytes where the shader has {stride}",
                end(&fields)
            )),
            _ => Ok(()),
        }
    };
    let mut problems = Vec::new();
    for (kernel, interface) in KERNELS.iter() {
        if let Err(problem) = check(push_constants(kernel), &interface.push_constants, None) {
            problems.push(format!("{kernel}: {problem}"));
        }
        for (entry, declared) in &interface.tables {
            if let Err(problem) = check(table(entry), &declared.fields, Some(declared.stride)) {
                problems.push(format!("{kernel}, {entry}: {problem}"));
            }
        }
    }
    for (file, name) in layouts.unused() {
        problems.push(format!(
            "{}: nothing in mirrors.rs leads to {name}",
            file.display()
        ));
    }
    problems
}

#[test]
fn every_struct_and_kernel_is_listed_and_their_layouts_agree() {
    let problems = problems(
        &sources(|_, code| code),
        mirrors::push_constants,
        mirrors::table,
    );
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[track_caller]
fn assert_found(problems: &[String], expected: &str) {
    assert!(
        problems.iter().any(|problem| problem == expected),
        "{problems:#?}"
    );
}

/// Checks that a problem is found once `right` has become `wrong` in a file.
#[track_caller]
fn assert_edit_is_found(file: &str, right: &str, wrong: &str, expected: &str) {
    let sources = sources(|path, code| {
        if path == Path::new(file) {
            code.replacen(right, wrong, 1)
        } else {
            code
        }
    });
    assert_found(
        &problems(&sources, mirrors::push_constants, mirrors::table),
        expected,
    );
}

#[test]
fn swapped_fields_of_one_type_are_found() {
    assert_edit_is_found(
        "src/engine/jobs.rs",
        "scratch: u64,\n    sums: u64,",
        "sums: u64, scratch: u64,",
        "metrics/psnr/psnr, Job: Rust has sums: U64 at 32 where the shader has scratch: U64 at 32",
    );
}

#[test]
fn a_wrong_type_is_found() {
    assert_edit_is_found(
        "../core/src/format/colour.rs",
        "knee: f32",
        "knee: u32",
        "metrics/psnr/psnr, Job: Rust has colours.0.knee: U32 at 128 where the shader has colours.0.knee: F32 at 128",
    );
    assert_edit_is_found(
        "src/metrics/psnr/mod.rs",
        "block_count: u32",
        "block_count: i32",
        "metrics/psnr/psnr: Rust has block_count: I32 at 12 where the shader has blockCount: U32 at 12",
    );
}

#[test]
fn a_missing_field_is_found() {
    assert_edit_is_found(
        "src/metrics/psnr/mod.rs",
        "sums_offset: u32,",
        "",
        "metrics/psnr/psnr: Rust lacks sumsOffset: U32 at 16",
    );
}

#[test]
fn an_extra_field_is_found() {
    assert_edit_is_found(
        "src/metrics/psnr/mod.rs",
        "sums_offset: u32,",
        "sums_offset: u32, extra: u32,",
        "metrics/psnr/psnr: the shader lacks extra: U32 at 20",
    );
}

#[test]
fn padding_that_changes_a_stride_is_found() {
    assert_edit_is_found(
        "../core/src/metrics/prescale.rs",
        "pub weight: f32,",
        "pub weight: f32, padding: u32,",
        "metrics/speed/decimate, Tap: Rust has 12 bytes where the shader has 8",
    );
}

#[test]
fn an_unlisted_struct_kernel_or_table_is_found() {
    let mut sources = sources(|_, code| code);
    sources.add(Path::new("new.rs"), "#[repr(C)] struct New { size: u32 }");
    let problems = problems(&sources, |_| None, |_| None);
    assert_found(&problems, "new.rs: nothing in mirrors.rs leads to New");
    assert_found(&problems, "frame/ingest: mirrors.rs does not list it");
    assert_found(
        &problems,
        "metrics/adm/adm, Variant: mirrors.rs does not list it",
    );
}
