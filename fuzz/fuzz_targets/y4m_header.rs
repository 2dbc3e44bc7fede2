#![no_main]

vmafcompare_fuzz::fuzz!(vmafcompare_cli::properties::y4m_header);
