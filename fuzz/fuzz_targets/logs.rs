#![no_main]

vmafcompare_fuzz::fuzz!(vmafcompare_cli::properties::logs);
