#version 460
// Parts XYB into the lowest band, whose error it notes, and the detail.

const int RADIUS = 16;

#include "metrics/butteraugli/bands.glsl"

const vec3 GAINS = vec3(33.832837186260, 14.458268100570, 49.87984651440);
const float Y_IN_B = -0.362267051518;
const vec3 ERROR_WEIGHTS = vec3(29.2353797994, 0.844626970982, 0.703646627719);

void main() {
    vec3 differences[PIXELS_EACH];
    for (int channel = 0; channel < 3; channel++) {
        vec2 low[PIXELS_EACH];
        blur(XYB + channel, low);
        [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
            differences[number][channel] = difference(low[number]);
            if (exists(number)) {
                pixelOf(DETAIL + channel, number).value = pixelOf(XYB + channel, number).value - low[number];
            }
        }
    }
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        vec3 seen = GAINS * (differences[number] + vec3(0, 0, Y_IN_B * differences[number].y));
        if (exists(number)) {
            pixelOf(ERRORS, number).value = vec2(dot(seen * seen, ERROR_WEIGHTS), 0);
        }
    }
}
