// Reading one sample of a plane of the store. The includer defines DEPTH.

#include "metrics/glsl/plane.glsl"

// The position must lie in the plane.
int loadSample(Address start, Plane plane, int x, int y) {
    uint offset = y * plane.stride + x * SAMPLE_BYTES;
    return int(bitfieldExtract(In32(start + (offset & ~3u)).value, 8 * int(offset & 3), 8 * SAMPLE_BYTES));
}
