// CAMBI's pictures: a 10-bit level and a flag in each 16-bit pixel.

const int DEPTH = 16;
#include "metrics/glsl/plane.glsl"

// Marks a pixel whose surroundings are not flat. As a number it lies above every level.
const uint TEXTURED = 0x8000;

uint loadPixel(Address pixels, Plane plane, int x, int y) {
    uint word = In32(pixels + uint(y * plane.stride + (x >> 1) * 4)).value;
    return bitfieldExtract(word, (x & 1) * 16, 16);
}

// x is even.
void storePixelPair(Address pixels, Plane plane, int x, int y, uint left, uint right) {
    Out32(pixels + uint(y * plane.stride + x * SAMPLE_BYTES)).value = left | right << 16;
}
