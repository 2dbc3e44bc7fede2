//! The Vulkan instance, and the validation layer when `VMAFCOMPARE_VALIDATE` asks for it.

use std::ffi::{CStr, c_void};

use ash::{ext::debug_utils, vk};
use parking_lot::Mutex;

use crate::error::{Error, Result};

const VALIDATION_LAYER: &CStr = c"VK_LAYER_KHRONOS_validation";

/// This rule is about importing Vulkan's own opaque fds, which is never done here. The layer remembers those by
/// number, and so mistakes CUDA's fd for one of ours that CUDA has closed.
const RULE_FOR_OWN_FDS: &CStr = c"VUID-VkMemoryAllocateInfo-allocationSize-01742";
/// The layer of 1.3.239 overlooks that exporting a sync file resets a semaphore. Our other semaphores are timelines,
/// which this rule is not about.
const RULE_FOR_BINARY_SEMAPHORES: &CStr =
    c"UNASSIGNED-CoreValidation-DrawState-QueueForwardProgress";

/// The first thing that the validation layer objected to.
type ValidationMessage = Mutex<Option<String>>;

pub(super) struct Instance {
    pub raw: ash::Instance,
    messenger: Option<(debug_utils::Instance, vk::DebugUtilsMessengerEXT)>,
    /// The message is boxed, because the messenger holds its address.
    first_message: Box<ValidationMessage>,
    pub loader: ash::Entry,
    is_borrowed: bool,
}

fn load() -> Result<ash::Entry> {
    // SAFETY: the system's Vulkan loader is trusted to be one, and outlives the instance.
    unsafe { ash::Entry::load() }.map_err(|cause| {
        Error::NotInstalled(format!("the Vulkan loader is not installed: {cause}"))
    })
}

impl Instance {
    pub fn validation_requested() -> bool {
        super::is_set("VMAFCOMPARE_VALIDATE")
    }

    pub fn new(validate: bool) -> Result<Self> {
        let loader = load()?;
        let application = vk::ApplicationInfo::default()
            .engine_name(c"vmafcompare")
            .api_version(vk::API_VERSION_1_2);
        let layers = [VALIDATION_LAYER.as_ptr()];
        let extensions = [
            debug_utils::NAME.as_ptr(),
            ash::ext::validation_features::NAME.as_ptr(),
        ];
        let mut checks = vk::ValidationFeaturesEXT::default().enabled_validation_features(&[
            vk::ValidationFeatureEnableEXT::SYNCHRONIZATION_VALIDATION,
        ]);
        let mut info = vk::InstanceCreateInfo::default().application_info(&application);
        if validate {
            info = info
                .enabled_layer_names(&layers)
                .enabled_extension_names(&extensions)
                .push_next(&mut checks);
        }
        // SAFETY: `info` and everything it points to outlive the call.
        let raw = match unsafe { loader.create_instance(&info, None) } {
            Ok(raw) => raw,
            Err(vk::Result::ERROR_LAYER_NOT_PRESENT) => {
                let reason =
                    "VMAFCOMPARE_VALIDATE is set, but the Vulkan validation layer is not installed";
                return Err(Error::NotInstalled(reason.into()));
            }
            Err(vk::Result::ERROR_INCOMPATIBLE_DRIVER) => {
                return Err(Error::NotInstalled("no Vulkan driver is installed".into()));
            }
            Err(result) => return Err(Error::vulkan("vkCreateInstance")(result)),
        };
        let utils = validate.then(|| debug_utils::Instance::new(&loader, &raw));
        let mut instance = Self {
            raw,
            messenger: None,
            first_message: Box::default(),
            loader,
            is_borrowed: false,
        };
        if let Some(utils) = utils {
            instance.listen(utils)?;
        }
        Ok(instance)
    }

    /// # Safety
    /// The instance must outlive the result.
    pub unsafe fn borrow(handle: vk::Instance) -> Result<Self> {
        let loader = load()?;
        Ok(Self {
            // SAFETY: the caller's promise.
            raw: unsafe { ash::Instance::load(loader.static_fn(), handle) },
            messenger: None,
            first_message: Box::default(),
            loader,
            is_borrowed: true,
        })
    }

    fn listen(&mut self, utils: debug_utils::Instance) -> Result<()> {
        use vk::DebugUtilsMessageSeverityFlagsEXT as Severity;
        let info = vk::DebugUtilsMessengerCreateInfoEXT::default()
            .message_severity(Severity::WARNING | Severity::ERROR)
            .message_type(vk::DebugUtilsMessageTypeFlagsEXT::VALIDATION)
            .pfn_user_callback(Some(record_message))
            .user_data(std::ptr::from_ref(&*self.first_message).cast_mut().cast());
        // SAFETY: the boxed first_message stays in place until `drop` has destroyed the messenger.
        let messenger = unsafe { utils.create_debug_utils_messenger(&info, None) }
            .map_err(Error::vulkan("vkCreateDebugUtilsMessengerEXT"))?;
        self.messenger = Some((utils, messenger));
        Ok(())
    }

    /// Fails once the validation layer has objected to anything.
    pub fn check_validation(&self) -> Result<()> {
        match &*self.first_message.lock() {
            Some(first_message) => Err(Error::Validation(first_message.clone())),
            None => Ok(()),
        }
    }
}

unsafe extern "system" fn record_message(
    _severity: vk::DebugUtilsMessageSeverityFlagsEXT,
    _kind: vk::DebugUtilsMessageTypeFlagsEXT,
    data: *const vk::DebugUtilsMessengerCallbackDataEXT<'_>,
    first_message: *mut c_void,
) -> vk::Bool32 {
    // SAFETY: the layer passes valid data.
    let data = unsafe { &*data };
    // SAFETY: this is the pointer that `listen` registered.
    let first_message = unsafe { &*first_message.cast::<ValidationMessage>() };
    // SAFETY: the name is null, or a string that lasts for this call.
    let rule = unsafe { data.message_id_name_as_c_str() };
    // SAFETY: the text is null, or a string that lasts for this call.
    let text = unsafe { data.message_as_c_str() };
    if rule.is_some_and(|rule| [RULE_FOR_OWN_FDS, RULE_FOR_BINARY_SEMAPHORES].contains(&rule)) {
        return vk::FALSE;
    }
    let text = text.unwrap_or_default().to_string_lossy();
    // The message is printed too, because nobody checks after teardown.
    eprintln!("vmafcompare: Vulkan validation: {text}");
    first_message
        .lock()
        .get_or_insert_with(|| text.into_owned());
    vk::FALSE
}

impl Drop for Instance {
    fn drop(&mut self) {
        if self.is_borrowed {
            return;
        }
        // SAFETY: every device holds this instance, so none is left.
        unsafe {
            if let Some((utils, messenger)) = &self.messenger {
                utils.destroy_debug_utils_messenger(*messenger, None);
            }
            self.raw.destroy_instance(None);
        }
    }
}
