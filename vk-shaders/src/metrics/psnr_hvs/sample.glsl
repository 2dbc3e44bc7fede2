// Reading one sample at any position. The includer defines DEPTH.

#include "metrics/glsl/plane.glsl"

// `offset` is in bytes from the start of the frame.
int loadSample(Address frame, uint offset) {
    return int(bitfieldExtract(In32(frame + (offset & ~3u)).value, int(offset & 3) * 8, 8 * SAMPLE_BYTES));
}
