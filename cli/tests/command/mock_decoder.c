/* A "hardware" H.264 decoder of no rank, as VA's are in GStreamer 1.22. It is the pipeline in MOCK_DECODER. */

#include <gst/gst.h>

#define PACKAGE "mock"

typedef GstBin Mock;
typedef GstBinClass MockClass;
G_DEFINE_TYPE(Mock, mock, GST_TYPE_BIN)

static void mock_class_init(MockClass *class) {
    static GstStaticPadTemplate sink = GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-h264"));
    static GstStaticPadTemplate src = GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS, GST_STATIC_CAPS("video/x-raw"));
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    gst_element_class_set_static_metadata(element, "Mock", "Codec/Decoder/Video/Hardware", "Mock", "The vmafcompare authors");
    gst_element_class_add_static_pad_template(element, &sink);
    gst_element_class_add_static_pad_template(element, &src);
}

static void mock_init(Mock *self) {
    GstElement *inner = gst_parse_bin_from_description(g_getenv("MOCK_DECODER"), TRUE, NULL);
    gst_bin_add(self, inner);
    for (GList *pad = inner->pads; pad; pad = pad->next)
        gst_element_add_pad(GST_ELEMENT(self), gst_ghost_pad_new(GST_PAD_NAME(pad->data), pad->data));
}

static gboolean register_mock(GstPlugin *plugin) {
    return gst_element_register(plugin, "mockh264dec", GST_RANK_NONE, mock_get_type());
}

GST_PLUGIN_DEFINE(1, 22, mock, "A mock decoder", register_mock, "1", "BSD", PACKAGE, PACKAGE)
