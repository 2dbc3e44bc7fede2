//! Netflix's models and their licence, which `build.rs` embeds.

use std::fmt;

static FILES: &[BuiltIn] = include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

/// A file that `models/manifest.txt` lists.
#[derive(PartialEq)]
pub struct BuiltIn {
    /// Its path in Netflix's repository.
    pub path: &'static str,
    pub sha256: &'static str,
    deflated: &'static [u8],
}

impl BuiltIn {
    /// The licence and every model, in the manifest's order.
    pub fn files() -> &'static [Self] {
        FILES
    }

    /// Every model, with its name.
    pub fn models() -> impl Iterator<Item = (&'static str, &'static Self)> {
        FILES
            .iter()
            .filter_map(|file| Some((file.file_name().strip_suffix(".json")?, file)))
    }

    pub fn file_name(&self) -> &'static str {
        self.path.rsplit('/').next().unwrap_or(self.path)
    }

    /// Decompresses the file.
    pub fn contents(&self) -> Vec<u8> {
        miniz_oxide::inflate::decompress_to_vec(self.deflated).expect("build.rs compressed it")
    }
}

impl fmt::Debug for BuiltIn {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_tuple("BuiltIn").field(&self.path).finish()
    }
}

#[cfg(test)]
mod tests {
    use sha2::{Digest, Sha256};

    use super::*;

    #[test]
    fn the_embedded_files_are_those_of_the_manifest() {
        let embedded = BuiltIn::files()
            .iter()
            .map(|file| format!("{:x}  {}", Sha256::digest(file.contents()), file.path));
        let listed = include_str!("../../models.txt")
            .lines()
            .filter(|line| !line.starts_with('#') && !line.contains("/hdr_"));
        assert_eq!(Vec::from_iter(embedded), Vec::from_iter(listed));
        assert_eq!(BuiltIn::models().count(), 17);
    }
}
