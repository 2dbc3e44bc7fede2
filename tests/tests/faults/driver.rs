//! The tests' end of layer/.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char};
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use ash::vk;
use libloading::Library;
use vmafcompare_tests::environment;

const LAYER: &str = "VK_LAYER_VMAFCOMPARE_faults";

/// A call, its result, and the message that is due.
pub type Death = (&'static str, vk::Result, &'static str);
pub const IN_A_SUBMISSION: Death = (
    "vkQueueSubmit",
    vk::Result::ERROR_DEVICE_LOST,
    "was lost in",
);
pub const IN_A_WAIT: Death = (
    "vkWaitSemaphores",
    vk::Result::ERROR_DEVICE_LOST,
    "was lost in",
);
pub const HANG: Death = (
    "vkWaitSemaphores",
    vk::Result::TIMEOUT,
    "did not finish its work",
);

/// The functions whose objects any run makes. The layer counts them, and images.
pub const MAKERS: [&str; 11] = [
    "vkCreateInstance",
    "vkCreateDevice",
    "vkCreatePipelineLayout",
    "vkCreatePipelineCache",
    "vkCreateShaderModule",
    "vkCreateComputePipelines",
    "vkCreateSemaphore",
    "vkAllocateMemory",
    "vkCreateBuffer",
    "vkCreateCommandPool",
    "vkCreateQueryPool",
];

pub type Census = BTreeMap<String, i64>;

pub struct Driver {
    layer: Library,
    /// Stands for the user's.
    cache: PathBuf,
}

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    let library = std::env::current_exe()
        .unwrap()
        .parent()
        .unwrap()
        .join("../examples/libfaulty_driver.so");
    assert!(
        library.is_file(),
        "no {library:?}; cargo builds it with --examples, or for the whole of the tests"
    );
    let is_made_afresh = |folder: &PathBuf| {
        let _ = std::fs::remove_dir_all(folder);
        std::fs::create_dir(folder).is_ok()
    };
    // The guest cannot write beside the library.
    let folders = [
        library.with_file_name("faulty-driver"),
        std::env::temp_dir().join("faulty-driver"),
    ];
    let folder = folders.into_iter().find(is_made_afresh).unwrap();
    let manifest = serde_json::json!({
        "file_format_version": "1.0.0",
        "layer": {
            "name": LAYER, "type": "GLOBAL", "library_path": library, "description": "Fails on request",
            "api_version": "1.3.0", "implementation_version": "1",
            "functions": { "vkGetInstanceProcAddr": "instance_function", "vkGetDeviceProcAddr": "device_function" },
        },
    });
    std::fs::write(folder.join("layer.json"), manifest.to_string()).unwrap();
    // SAFETY: every test begins here, so none is running yet. The library is our own.
    let layer = unsafe {
        std::env::set_var("VK_ADD_LAYER_PATH", &folder);
        std::env::set_var("VK_INSTANCE_LAYERS", LAYER);
        if Library::new("libcuda.so.1").is_ok() {
            std::env::set_var("VMAFCOMPARE_LIBCUDA", &library);
        }
        std::env::remove_var("VMAFCOMPARE_BACKEND");
        environment::init();
        std::env::set_var("XDG_CACHE_HOME", &folder);
        Library::new(library).unwrap()
    };
    Mutex::new(Driver {
        layer,
        cache: folder.join("vmafcompare"),
    })
});

impl Driver {
    /// Faults and counts are the whole process's, so tests take turns.
    pub fn take() -> MutexGuard<'static, Self> {
        let driver = DRIVER.lock().unwrap_or_else(PoisonError::into_inner);
        driver.heal();
        driver
    }

    /// After `spared` calls of `function`, the next `failures` fail.
    pub fn inject(&self, function: &str, spared: u32, failures: u32, result: vk::Result) {
        type Inject = unsafe extern "C" fn(*const c_char, u32, u32, vk::Result);
        let name = CString::new(function).unwrap();
        // SAFETY: that is its type in layer/rules.rs.
        unsafe {
            self.layer.get::<Inject>(b"inject").unwrap()(name.as_ptr(), spared, failures, result)
        }
    }

    /// Returns whether any call has failed since the last time. Devices that are lost stay so.
    pub fn heal(&self) -> bool {
        // SAFETY: as above.
        unsafe { self.layer.get::<extern "C" fn() -> i64>(b"heal").unwrap()() > 0 }
    }

    /// How many command pools and buffers have been destroyed or reset, since the last time, that a device which
    /// has hung may still use.
    pub fn freed_in_use(&self) -> i64 {
        // SAFETY: that is its type in layer/in_use.rs.
        unsafe {
            self.layer
                .get::<extern "C" fn() -> i64>(b"freed_in_use")
                .unwrap()()
        }
    }

    pub fn empty_cache(&self) {
        if self.cache.exists() {
            std::fs::remove_dir_all(&self.cache).unwrap();
        }
    }

    /// How many of the objects that `function` has made are alive.
    pub fn alive(&self, function: &str) -> i64 {
        let name = CString::new(function).unwrap();
        // SAFETY: as above.
        unsafe {
            self.layer
                .get::<unsafe extern "C" fn(*const c_char) -> i64>(b"alive")
                .unwrap()(name.as_ptr())
        }
    }

    /// The objects that are alive, and the open files by their kind.
    pub fn census(&self) -> Census {
        let makers = MAKERS.into_iter().chain(["vkCreateImage"]);
        let mut census =
            Census::from_iter(makers.map(|function| (function.to_owned(), self.alive(function))));
        for file in std::fs::read_dir("/proc/self/fd")
            .unwrap()
            .filter_map(|fd| fd.ok()?.path().read_link().ok())
        {
            *census
                .entry(
                    file.to_string_lossy()
                        .replace(|c: char| c.is_ascii_digit(), ""),
                )
                .or_default() += 1;
        }
        census
    }

    /// Leaves out semaphores, which a device keeps for reuse while it is open.
    pub fn census_on_open_device(&self) -> Census {
        let mut census = self.census();
        census.remove("vkCreateSemaphore");
        census
    }
}
