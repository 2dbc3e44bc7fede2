#![no_main]

vmafcompare_fuzz::fuzz!(gstvmafcompare::properties::drm_format);
