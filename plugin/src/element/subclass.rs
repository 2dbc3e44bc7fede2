//! What GObject needs to hear of each element.

/// Defines a public element, as a subclass of `VmafMeter` with its own pads and properties.
macro_rules! define_element {
    (
        $(#[$doc:meta])* $name:ident,
        type_name: $type_name:literal,
        pads: $pads:expr,
        long_name: $long_name:literal,
        description: $description:literal,
    ) => {
        use std::sync::{Arc, LazyLock};

        use gst::glib;
        use gst::prelude::*;
        use gst::subclass::ElementMetadata;
        use gst::subclass::prelude::*;
        use vmafcompare::Event;

        use super::properties::{self, Property};
        use super::{VmafMeter, pads};

        glib::wrapper! {
            $(#[$doc])*
            pub struct $name(ObjectSubclass<Subclass>) @extends VmafMeter, gst::Element, gst::Object;
        }

        impl $name {
            /// Gives `handler` the element's scores, warnings and errors as typed events, in place of bus messages.
            /// It is called on the element's own threads, and must not change the element's state there.
            pub fn set_event_handler(&self, handler: impl Fn(Event) + Send + Sync + 'static) {
                let meter = self.upcast_ref::<VmafMeter>().imp();
                *meter.event_handler.lock() = Some(Arc::new(handler));
            }
        }

        impl Default for $name {
            fn default() -> Self {
                glib::Object::new()
            }
        }

        static PROPERTIES: LazyLock<Vec<Property>> = LazyLock::new(|| properties::all($pads));

        #[derive(Default)]
        pub struct Subclass;

        #[glib::object_subclass]
        impl ObjectSubclass for Subclass {
            const NAME: &str = $type_name;
            const ALLOW_NAME_CONFLICT: bool = true;
            type Type = $name;
            type ParentType = VmafMeter;
        }

        /// GLib numbers the properties from 1.
        impl ObjectImpl for Subclass {
            fn properties() -> &'static [glib::ParamSpec] {
                static SPECS: LazyLock<Vec<glib::ParamSpec>> =
                    LazyLock::new(|| PROPERTIES.iter().map(|of| of.spec.clone()).collect());
                &SPECS
            }

            fn set_property(&self, id: usize, value: &glib::Value, _: &glib::ParamSpec) {
                let element = self.obj();
                element.upcast_ref::<VmafMeter>().imp().write(&PROPERTIES[id - 1], value);
            }

            fn property(&self, id: usize, _: &glib::ParamSpec) -> glib::Value {
                let element = self.obj();
                element.upcast_ref::<VmafMeter>().imp().read(&PROPERTIES[id - 1])
            }
        }

        impl GstObjectImpl for Subclass {}

        impl ElementImpl for Subclass {
            fn metadata() -> Option<&'static ElementMetadata> {
                static METADATA: LazyLock<ElementMetadata> = LazyLock::new(|| {
                    let author = "The vmafcompare authors";
                    ElementMetadata::new($long_name, "Filter/Analyzer/Video", $description, author)
                });
                Some(&METADATA)
            }

            fn pad_templates() -> &'static [gst::PadTemplate] {
                static TEMPLATES: LazyLock<Vec<gst::PadTemplate>> =
                    LazyLock::new(|| pads::templates($pads));
                &TEMPLATES
            }
        }
    };
}

pub(super) use define_element;
