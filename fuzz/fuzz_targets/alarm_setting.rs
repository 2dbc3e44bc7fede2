#![no_main]

vmafcompare_fuzz::fuzz!(vmafcompare_core::stats::properties::alarm_setting);
