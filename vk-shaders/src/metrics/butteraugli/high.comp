#version 460
// Parts the fine detail into the two highest bands, notes their differences, and finds how much they mask.

const int RADIUS = 3;

#include "metrics/butteraugli/bands.glsl"

// What lies beyond the limit counts less.
vec2 softClip(vec2 values, float limit) {
    return mix(nearZero(values, limit), values, 0.724216145665);
}

float highError(vec2 sides) {
    float lost = shortfall(sides, 0.4, 1);
    return 0.8 * (squaredDifference(sides) + lost * lost);
}

vec2 maskOf(vec2 x, vec2 y) {
    const float GAIN = 6.19424080439, BIAS = 12.61050594197;
    return sqrt(GAIN * (sqrt(2.5 * 2.5 * x * x + 0.4 * 0.4 * y * y) + BIAS)) - sqrt(GAIN * BIAS);
}

void main() {
    vec2 xs[PIXELS_EACH], ys[PIXELS_EACH];
    blur(FINE_DETAIL, xs);
    blur(FINE_DETAIL + 1, ys);
    [[unroll]] for (int number = 0; number < PIXELS_EACH; number++) {
        if (exists(number)) {
            vec2 highestX = pixelOf(FINE_DETAIL, number).value - xs[number];
            highestX -= nearZero(highestX, 0.04);
            vec2 highX = xs[number] - nearZero(xs[number], 1.5);
            vec2 highY = softClip(ys[number], 28.4691806922);
            vec2 highestY = 2.69313763794 * softClip(pixelOf(FINE_DETAIL + 1, number).value - highY, 5.19175294647);
            highY *= 2.155;
            highY += nearZero(highY, 0.132);

            pixelOf(HIGH_DIFFERENCES, number).value = vec2(
                lineDifference(highX, 6923.99476109, 8051.15833247, SPARSE_LINE_GAIN),
                lineDifference(highY, 18.7237414387, 4498534.45232, SPARSE_LINE_GAIN));
            pixelOf(HIGHEST_DIFFERENCES, number).value = vec2(
                lineDifference(highestX, 173.5, 5.0, DENSE_LINE_GAIN),
                lineDifference(highestY, 1.10039032555, 71.7800275169, DENSE_LINE_GAIN));
            pixelOf(MASKS, number).value = maskOf(highX + highestX, highY + highestY);
            pixelOf(ERRORS, number).value.y += 400 * highError(highX) + 1.50815703118 * highError(highY);
        }
    }
}
