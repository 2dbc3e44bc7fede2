#version 460
// Parts the detail into the middle band, whose differences it notes, and the fine detail.

const int RADIUS = 7;

#include "metrics/butteraugli/bands.glsl"

const vec3 ERROR_WEIGHTS = vec3(2150.0, 10.6195433239, 16.2176043152);

void main() {
    vec2 xs[PIXELS_EACH], ys[PIXELS_EACH], bs[PIXELS_EACH];
    blur(DETAIL, xs);
    blur(DETAIL + 1, ys);
    blur(DETAIL + 2, bs);
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        if (exists(number)) {
            vec2 fineX = pixelOf(DETAIL, number).value - xs[number];
            vec2 fineY = pixelOf(DETAIL + 1, number).value - ys[number];
            // Changes of brightness hide some of those between red and green.
            pixelOf(FINE_DETAIL, number).value = fineX * mix(46 / (46 + fineY * fineY), vec2(1), 0.653020556257);
            pixelOf(FINE_DETAIL + 1, number).value = fineY;

            vec2 x = xs[number] - nearZero(xs[number], 0.29), y = ys[number] + nearZero(ys[number], 0.1);
            pixelOf(MIDDLE_DIFFERENCES, number).value = vec2(
                lineDifference(x, 8246.75321353, 1009002.70582, SPARSE_LINE_GAIN),
                lineDifference(y, 37.0819870399, 130262059.556, SPARSE_LINE_GAIN));
            vec3 errors = vec3(squaredDifference(x), squaredDifference(y), squaredDifference(bs[number]));
            pixelOf(ERRORS, number).value.y = dot(errors, ERROR_WEIGHTS);
        }
    }
}
