#version 460
// The rows' totals of the difference between two blurred reference frames.

#include "metrics/motion/float_rows.glsl"

const int TILE_COLUMNS = INVOCATIONS - 2 * RADIUS;

shared vec2 blurredDown[BAND_ROWS][INVOCATIONS];

void measureTile(Job job, int left, int top) {
    int column = int(gl_LocalInvocationIndex), x = left + column - RADIUS;
    vec2 a = loadFrames(job, x, top - 2), b = loadFrames(job, x, top - 1);
    vec2 c = loadFrames(job, x, top), d = loadFrames(job, x, top + 1);
    for (int row = 0; row < BAND_ROWS; row++) {
        vec2 e = loadFrames(job, x, top + row + RADIUS);
        blurredDown[row][column] = blur(a, b, c, d, e);
        a = b, b = c, c = d, d = e;
    }
    barrier();
    if (column < TILE_COLUMNS) {
        for (int row = 0; row < BAND_ROWS; row++) {
            vec2 frames = blur(blurredDown[row][column], blurredDown[row][column + 1], blurredDown[row][column + 2],
                blurredDown[row][column + 3], blurredDown[row][column + 4]);
            putDifference(row, column, frames);
        }
    }
}

void main() {
    sumRows(TILE_COLUMNS);
}
