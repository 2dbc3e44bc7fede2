#version 460
// A thumbnail of luma: the exact mean of each cell of a grid, whose lines may cut through pixels.
// So pictures of different sizes give the same thumbnail. A workgroup makes one row of cells.

#include "gpu/prelude.glsl"
#include "frame/batching.glsl"

layout(local_size_x = 256) in;

layout(constant_id = 0) const int DEPTH = 8;

#include "metrics/glsl/plane.glsl"

// These mirror fingerprint.rs.
const int COLUMNS = 32;
const int ROWS = 18;
const int CELL_BITS = 16;

// Few workgroups run, so each keeps several loads under way.
const int ROWS_AT_ONCE = 12;

layout(push_constant, scalar) uniform Parameters {
    // From a frame's luma to its cells.
    Task tasks[TASKS_PER_DISPATCH];
    Plane plane;
};

shared uint sums[COLUMNS];

// Measured so that a side is `pixels * cellCount` long, how much of a pixel lies in a cell.
uint overlap(int pixel, int cell, int pixels, int cellCount) {
    return min((pixel + 1) * cellCount, (cell + 1) * pixels) - max(pixel * cellCount, cell * pixels);
}

void addColumn(int x, uint sum) {
    uint mean = (sum << CELL_BITS - DEPTH) / plane.height;
    for (int cell = x * COLUMNS / plane.width; cell < COLUMNS && cell * plane.width < (x + 1) * COLUMNS; cell++) {
        atomicAdd(sums[cell], mean * overlap(x, cell, plane.width, COLUMNS));
    }
}

void main() {
    int lane = int(gl_LocalInvocationID.x);
    int row = int(gl_WorkGroupID.x);
    Address luma = tasks[gl_WorkGroupID.z].source;
    Address cells = tasks[gl_WorkGroupID.z].target;
    if (lane < COLUMNS) {
        sums[lane] = 0;
    }
    barrier();

    int top = row * plane.height / ROWS;
    int bottom = ((row + 1) * plane.height + ROWS - 1) / ROWS;
    for (int x = 4 * lane; x < plane.width; x += 4 * int(gl_WorkGroupSize.x)) {
        uvec4 columns = uvec4(0);
        [[dont_unroll]] for (int first = top; first < bottom; first += ROWS_AT_ONCE) {
            [[unroll]] for (int i = 0; i < ROWS_AT_ONCE; i++) {
                int y = first + i;
                uvec4 quad = uvec4(loadQuad(luma + uint(min(y, bottom - 1) * plane.stride + x * SAMPLE_BYTES)));
                columns += (y < bottom ? overlap(y, row, plane.height, ROWS) : 0) * quad;
            }
        }
        [[unroll]] for (int i = 0; i < 4; i++) {
            addColumn(x + i, columns[i]);
        }
    }
    barrier();

    if (lane < COLUMNS / 2) {
        uvec2 pair = uvec2(sums[2 * lane], sums[2 * lane + 1]) / plane.width;
        Out32(cells + 4 * (row * COLUMNS / 2 + lane)).value = pair.x | pair.y << CELL_BITS;
    }
}
