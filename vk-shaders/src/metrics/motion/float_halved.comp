#version 460
// The rows' totals of the difference between two reference frames, blurred and then halved bilinearly.

#include "metrics/motion/float_rows.glsl"

// The blurred frames at x and x + 1, each times its weight, are added to `sum` in turn.
vec2 addNeighbours(vec2 sum, Job job, int x, int y, vec2 weights) {
    vec2 down[TAPS + 1];
    for (int i = 0; i <= TAPS; i++) {
        int column = x + i - RADIUS;
        down[i] = blur(loadFrames(job, column, y - 2), loadFrames(job, column, y - 1), loadFrames(job, column, y),
            loadFrames(job, column, y + 1), loadFrames(job, column, y + 2));
    }
    vec2 first = blur(down[0], down[1], down[2], down[3], down[4]);
    vec2 second = blur(down[1], down[2], down[3], down[4], down[5]);
    precise vec2 total = sum + weights.x * first + weights.y * second;
    return total;
}

void measureTile(Job job, int left, int top) {
    int column = int(gl_LocalInvocationIndex);
    if (left + column >= size.x) {
        return;
    }
    for (int row = 0; row < min(BAND_ROWS, size.y - top); row++) {
        vec2 position = vec2(positions.at[left + column], positions.at[size.x + top + row]);
        ivec2 corner = ivec2(position);
        precise vec2 far = position - vec2(corner);
        precise vec2 near = 1 - far;
        vec2 frames = vec2(0);
        for (int below = 0; below < 2; below++) {
            precise vec2 weights = (below == 0 ? near.y : far.y) * vec2(near.x, far.x);
            frames = addNeighbours(frames, job, corner.x, corner.y + below, weights);
        }
        putDifference(row, column, frames);
    }
}

void main() {
    sumRows(INVOCATIONS);
}
