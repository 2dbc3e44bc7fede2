//! Netflix's HDR models. The pinned crate predates them, so they are not built in.

/// The one for 1080p from three screen heights.
pub const HDR_MODEL: &str = "hdr_vmaf_v1.1.8_3d0h";

/// A file that `models/manifest.txt` lists.
pub struct Download {
    /// Its path in Netflix's repository.
    pub path: &'static str,
    pub sha256: &'static str,
}

impl Download {
    /// Netflix's repository, at the manifest's commit for these.
    pub const SOURCE: &str =
        "https://raw.githubusercontent.com/Netflix/vmaf/74f930d17de8c58e7c2ce55e2b897b0030ebd8ef";

    pub fn all() -> &'static [Self] {
        include!(concat!(env!("OUT_DIR"), "/downloads.rs"))
    }

    pub fn name(&self) -> &'static str {
        let file_name = self.path.rsplit('/').next().unwrap_or(self.path);
        file_name.trim_end_matches(".json")
    }
}
