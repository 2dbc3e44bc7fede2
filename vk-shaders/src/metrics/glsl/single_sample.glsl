// Reading one sample of a plane of the store. The includer defines DEPTH.

#include "metrics/glsl/plane.glsl"

// `offset` is in bytes.
int sampleAt(Address start, uint offset) {
    return int(bitfieldExtract(In32(start + (offset & ~3u)).value, 8 * int(offset & 3), 8 * SAMPLE_BYTES));
}

// The position must lie in the plane.
int loadSample(Address start, Plane plane, int x, int y) {
    return sampleAt(start, y * plane.stride + x * SAMPLE_BYTES);
}
