#version 460
// Blurs the masks. A difference between them is an error too.

const int RADIUS = 6;

#include "metrics/butteraugli/bands.glsl"

void main() {
    vec2 masks[PIXELS_EACH];
    blur(MASKS, masks);
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        if (exists(number)) {
            pixelOf(BLURRED_MASKS, number).value = masks[number];
            pixelOf(ERRORS, number).value.y += 10 * squaredDifference(masks[number]);
        }
    }
}
