#![no_main]

vmafcompare_fuzz::fuzz!(vmafcompare_core::model::properties::plan);
