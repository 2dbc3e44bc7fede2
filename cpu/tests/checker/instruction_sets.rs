//! Which instruction sets the other tests cover here.

use vmafcompare_cpu::InstructionSet;

fn best(mask: u64) -> &'static str {
    InstructionSet::best(mask).name()
}

#[cfg(target_arch = "x86_64")]
#[needs::needs("avx512")]
#[test]
fn avx512_is_checked() {
    assert_eq!(best(0), "AVX-512");
}

#[cfg(target_arch = "x86_64")]
#[test]
fn avx2_is_checked_and_libvmafs_mask_rules_it_out() {
    assert_eq!([best(16), best(48), best(8)], ["AVX2", "AVX2", "no SIMD"]);
}

#[cfg(target_arch = "aarch64")]
#[test]
fn neon_is_checked_and_libvmafs_mask_rules_it_out() {
    assert_eq!([best(0), best(1)], ["NEON", "no SIMD"]);
}
