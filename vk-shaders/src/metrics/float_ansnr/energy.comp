#version 460
// Sums the energy of the blurred reference along rows, and that of its difference from the
// distorted picture, which is blurred more.

#include "metrics/glsl/job.glsl"

layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/glsl/band.glsl"
#include "metrics/glsl/centred.glsl"

layout(push_constant, scalar) uniform Parameters {
    Jobs jobs;
    Level source;
    uint rowsOffset;
};

const int RADIUS = 2;
// By distance from the centre.
const vec2 REFERENCE_WEIGHTS[2] = {vec2(4, 2) / 16, vec2(2, 1) / 16};
const vec3 DISTORTED_WEIGHTS[3] = {vec3(127, 52, 12) / 571, vec3(52, 31, 7) / 571, vec3(12, 7, 2) / 571};
const int REFERENCE = 0, DISTORTED = 1;
const int LOADED_ROWS = BAND_ROWS + 2 * RADIUS;
const int LOADED_COLUMNS = TILE_COLUMNS + 2 * RADIUS;

// The padding puts the rows in different banks.
shared float tile[2][LOADED_ROWS][LOADED_COLUMNS + 1];

void loadTile(Job job, int left) {
    for (int at = int(gl_LocalInvocationIndex); at < LOADED_ROWS * LOADED_COLUMNS; at += int(gl_WorkGroupSize.x)) {
        int row = at / LOADED_COLUMNS, column = at % LOADED_COLUMNS;
        // libvmaf repeats the last sample when it reflects, but not the first.
        vec2 pair = loadCentred(job, source, abs(left - RADIUS + column), abs(bandTop() - RADIUS + row));
        tile[REFERENCE][row][column] = pair.x;
        tile[DISTORTED][row][column] = pair.y;
    }
}

// The samples at an offset from this invocation's four.
vec4 samples(int side, int right, int down) {
    int row = ownRow() + RADIUS + down, at = 4 * ownQuad() + RADIUS + right;
    return vec4(tile[side][row][at], tile[side][row][at + 1], tile[side][row][at + 2], tile[side][row][at + 3]);
}

vec4 referenceRow(int down) {
    vec2 weights = REFERENCE_WEIGHTS[abs(down)];
    precise vec4 sum = weights[1] * samples(REFERENCE, -1, down) + weights[0] * samples(REFERENCE, 0, down)
        + weights[1] * samples(REFERENCE, 1, down);
    return sum;
}

vec4 distortedRow(int down) {
    vec3 weights = DISTORTED_WEIGHTS[abs(down)];
    precise vec4 sum = weights[2] * samples(DISTORTED, -2, down) + weights[1] * samples(DISTORTED, -1, down)
        + weights[0] * samples(DISTORTED, 0, down) + weights[1] * samples(DISTORTED, 1, down)
        + weights[2] * samples(DISTORTED, 2, down);
    return sum;
}

void main() {
    Job job = jobs.at[gl_WorkGroupID.z];
    for (int left = 0; left < source.plane.width; left += TILE_COLUMNS) {
        loadTile(job, left);
        barrier();
        precise vec4 reference = referenceRow(-1) + referenceRow(0) + referenceRow(1);
        precise vec4 distorted = distortedRow(-2) + distortedRow(-1) + distortedRow(0) + distortedRow(1) + distortedRow(2);
        precise vec4 signal = reference * reference, noise = (reference - distorted) * (reference - distorted);
        addTile(signal, noise, min(TILE_COLUMNS, source.plane.width - left));
    }
    storeRowTotals(job.scratch + rowsOffset);
}
