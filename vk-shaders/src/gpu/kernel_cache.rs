//! What the driver compiled, kept on disk: a file for each device, kernel and set of constants.
//!
//! Drivers trust the data that they are given, so a file is used only if its seal matches both
//! its contents and what it was compiled from and by. Any other file is replaced.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::Spirv;

#[derive(Clone)]
pub(super) struct KernelCache {
    pub folder: PathBuf,
    /// The IDs of the vendor and the model.
    pub device: [u32; 2],
    /// The driver's version and its pipeline cache's UUID.
    pub driver: (u32, [u8; 16]),
}

pub(super) struct CacheFile {
    path: PathBuf,
    origin: u64,
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

impl KernelCache {
    pub fn default_folder() -> Option<PathBuf> {
        let caches = xdg::BaseDirectories::new().cache_home?;
        caches
            .is_absolute()
            .then(|| caches.join("vmafcompare/kernels"))
    }

    /// The name leaves out the driver and the code, so that an update of either replaces the file.
    pub fn file(&self, spirv: Spirv, constants: &[u32]) -> CacheFile {
        let name = format!(
            "{}-{:016x}",
            spirv.name.replace('/', "-"),
            digest((self.device, constants))
        );
        CacheFile {
            path: self.folder.join(name),
            origin: digest((self.device, self.driver, spirv.bytes, constants)),
        }
    }
}

impl CacheFile {
    fn seal(&self, data: &[u8]) -> [u8; 8] {
        digest((self.origin, data)).to_le_bytes()
    }

    pub fn load(&self) -> Option<Vec<u8>> {
        let contents = fs::read(&self.path).ok()?;
        let (seal, data) = contents.split_first_chunk()?;
        (*seal == self.seal(data)).then(|| data.to_vec())
    }

    /// Other processes see the whole file or none of it.
    pub fn store(&self, data: &[u8]) -> io::Result<()> {
        let folder = self.path.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut file = NamedTempFile::new_in(folder)?;
        file.write_all(&[&self.seal(data), data].concat())?;
        file.persist(&self.path)?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KERNEL: Spirv = Spirv {
        name: "some/kernel",
        bytes: b"code",
    };
    const DATA: &[u8] = b"what the driver compiled";

    fn cache_in(folder: &Path) -> KernelCache {
        KernelCache {
            folder: folder.join("kernels"),
            device: [1, 2],
            driver: (3, [4; 16]),
        }
    }

    #[test]
    fn a_damaged_file_is_not_loaded() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let file = cache_in(folder.path()).file(KERNEL, &[8]);
        assert_eq!(file.load(), None);
        file.store(DATA)?;
        assert_eq!(file.load().as_deref(), Some(DATA));
        let intact = fs::read(&file.path)?;
        for position in 0..intact.len() {
            let mut flipped = intact.clone();
            flipped[position] ^= 1;
            for damaged in [&flipped, &intact[..position]] {
                fs::write(&file.path, damaged)?;
                assert_eq!(file.load(), None, "damaged at {position}");
            }
        }
        Ok(())
    }

    #[test]
    fn a_new_driver_or_new_code_replaces_the_file() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = cache_in(folder.path());
        let successors = [
            KernelCache {
                driver: (5, [4; 16]),
                ..cache.clone()
            }
            .file(KERNEL, &[8]),
            KernelCache {
                driver: (3, [5; 16]),
                ..cache.clone()
            }
            .file(KERNEL, &[8]),
            cache.file(
                Spirv {
                    bytes: b"new code",
                    ..KERNEL
                },
                &[8],
            ),
        ];
        for successor in successors {
            cache.file(KERNEL, &[8]).store(DATA)?;
            assert_eq!(successor.load(), None);
            successor.store(b"new")?;
            assert_eq!(
                (successor.load(), cache.folder.read_dir()?.count()),
                (Some(b"new".to_vec()), 1)
            );
        }
        Ok(())
    }

    #[test]
    fn devices_and_constants_do_not_evict_each_other() -> io::Result<()> {
        let folder = tempfile::tempdir()?;
        let cache = cache_in(folder.path());
        let other_device = KernelCache {
            device: [1, 9],
            ..cache.clone()
        };
        let files = [
            cache.file(KERNEL, &[8]),
            cache.file(KERNEL, &[10]),
            other_device.file(KERNEL, &[8]),
        ];
        (0..)
            .zip(&files)
            .try_for_each(|(number, file)| file.store(&[number]))?;
        assert_eq!(
            files.map(|file| file.load()),
            [0, 1, 2].map(|number| Some(vec![number]))
        );
        Ok(())
    }
}
